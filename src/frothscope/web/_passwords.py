"""Passwords as salted scrypt hashes."""

import hashlib
import hmac
import secrets
import unicodedata

from frothscope.core import InputError

MIN_PASSWORD_LENGTH = 8


def hash_password(text: str) -> str:
    """Return the text that stands for a password in the plant file."""
    if len(text) < MIN_PASSWORD_LENGTH:
        raise InputError(f"A password needs at least {MIN_PASSWORD_LENGTH} characters.")
    salt = secrets.token_hex(16)
    return f"scrypt:16384:8:5:{salt}:{_digest(text, salt)}"


def matches(text: str, hashed: str) -> bool:
    """Whether `text` is the password behind `hashed`."""
    salt, digest = hashed.split(":")[-2:]
    return hmac.compare_digest(_digest(text, salt), digest)


def _digest(text: str, salt: str) -> str:
    password = unicodedata.normalize("NFKC", text).encode(errors="replace")
    return hashlib.scrypt(password, salt=bytes.fromhex(salt), n=16384, r=8, p=5, dklen=32).hex()
