"""Who may do what, and how often one may guess."""

import hmac
import math
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence

from fastapi import HTTPException

from frothscope.live import WebUser
from frothscope.web._passwords import matches

IDLE_S = 12 * 3600
FAILURES_KEPT_S = 300
#: Failures allowed for one name from one address, from one address, and for one name. The last is
#: the loosest, so that one computer cannot lock an operator out.
MOST_FAILURES = (5, 20, 50)
_MOST_SESSIONS_EACH = 100


class Accounts:
    """The plant file's users, their sessions, and the recent failed logins."""

    def __init__(
        self, users: Sequence[WebUser], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.users = {user.name: user for user in users}
        self._clock = clock
        self._checking, self._lock = threading.Lock(), threading.Lock()
        self._failures: deque[tuple[float, str, str]] = deque()
        self._sessions: dict[str, tuple[WebUser, float]] = {}
        # A program sends its password with every request, and hashing is slow on purpose.
        self._proof_key, self._proofs = secrets.token_bytes(32), dict[str, bytes]()

    def verify(self, name: str, password: str, address: str) -> WebUser:
        """Return the user, or raise 401, or 429 after too many failures."""
        proof = hmac.digest(self._proof_key, password.encode(errors="replace"), "sha256")
        with self._checking:  # one at a time, so that guesses cannot outrun their count
            self._limit(name, address)
            user = self.users.get(name)
            if user and hmac.compare_digest(proof, self._proofs.get(name, b"")):
                return user
            # An unknown name takes as long as a known one.
            hashed = (user or next(iter(self.users.values()))).password_hash
            if matches(password, hashed) and user:
                self._proofs[name] = proof
                return user
            self._failures.append((self._clock(), address, name))
        raise HTTPException(401, "The name or the password is wrong.")

    def open_session(self, user: WebUser) -> str:
        """Return a new session's token."""
        token = secrets.token_urlsafe(32)
        with self._lock:
            own = sorted((seen_s, t) for t, (who, seen_s) in self._sessions.items() if who is user)
            for _, oldest in own[: 1 - _MOST_SESSIONS_EACH]:
                del self._sessions[oldest]
            self._sessions[token] = user, self._clock()
        return token

    def session_user(self, token: str) -> WebUser | None:
        """Return whose session it is, and keep it alive."""
        with self._lock:
            user, seen_s = self._sessions.pop(token, (None, 0))
            if user is None or self._clock() - seen_s > IDLE_S:
                return None
            self._sessions[token] = user, self._clock()
            return user

    def close_session(self, token: str) -> None:
        with self._lock:
            self._sessions.pop(token, None)

    def _limit(self, name: str, address: str) -> None:
        now_s = self._clock()
        while self._failures and now_s - self._failures[0][0] >= FAILURES_KEPT_S:
            self._failures.popleft()
        counted = (
            [at_s for at_s, where, who in self._failures if (where, who) == (address, name)],
            [at_s for at_s, where, _ in self._failures if where == address],
            [at_s for at_s, _, who in self._failures if who == name],
        )
        for times_s, most in zip(counted, MOST_FAILURES, strict=True):
            if len(times_s) >= most:
                wait_s = math.ceil(times_s[-most] + FAILURES_KEPT_S - now_s)
                raise HTTPException(
                    429,
                    f"Too many wrong passwords. Try again in {math.ceil(wait_s / 60)} min.",
                    {"Retry-After": str(wait_s)},
                )
