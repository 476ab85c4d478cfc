import pytest
from fastapi import HTTPException

from frothscope.core import InputError
from frothscope.live import Web, WebUser
from frothscope.web import hash_password
from frothscope.web._passwords import matches
from frothscope.web._plant import _accounts, _is_own_name
from frothscope.web._plant._accounts import FAILURES_KEPT_S, IDLE_S, Accounts


@pytest.fixture(scope="module")
def shift():
    return WebUser(name="shift", role="operator", password_hash=hash_password("froth-pass"))


def refusal_of(accounts, name, password, address):
    with pytest.raises(HTTPException) as refusal:
        accounts.verify(name, password, address)
    return refusal.value.status_code


def test_a_hash_is_salted_and_matches_only_its_password(shift):
    assert hash_password("froth-pass") != shift.password_hash
    assert matches("froth-pass", shift.password_hash)
    assert not matches("froth-Pass", shift.password_hash)
    with pytest.raises(InputError, match="at least 8"):
        hash_password("short")


def test_a_plain_password_in_the_plant_file_is_refused_without_being_repeated():
    user = WebUser(name="shift", role="viewer", password_hash="my-very-own-long-password")
    with pytest.raises(InputError, match="frothscope password") as refusal:
        Web(user=[user]).check()
    assert "my-very-own" not in str(refusal.value)


def test_attempts_are_limited_by_name_and_address_for_a_while(shift, monkeypatch):
    monkeypatch.setattr(_accounts, "matches", lambda text, _: text == "right")  # scrypt is slow
    now_s = [0]
    accounts = Accounts([shift], lambda: now_s[0])
    assert accounts.verify("shift", "right", "a") == shift
    assert refusal_of(accounts, "nobody", "right", "z") == 401
    assert [refusal_of(accounts, "shift", "wrong", "a") for _ in range(6)] == [401] * 5 + [429]
    assert refusal_of(accounts, "shift", "right", "a") == 429
    assert accounts.verify("shift", "right", "b") == shift
    assert [refusal_of(accounts, f"n{i}", "x", "c") for i in range(21)] == [401] * 20 + [429]
    assert [refusal_of(accounts, "shift", "x", f"d{i}") for i in range(46)] == [401] * 45 + [429]
    now_s[0] = FAILURES_KEPT_S
    assert accounts.verify("shift", "right", "a") == shift


def test_a_session_lasts_while_it_is_used(shift):
    now_s = [0]
    accounts = Accounts([shift], lambda: now_s[0])
    token = accounts.open_session(shift)
    for wait_s, user in ((IDLE_S - 1, shift), (IDLE_S - 1, shift), (IDLE_S + 1, None)):
        now_s[0] += wait_s
        assert accounts.session_user(token) == user


def test_off_loopback_it_answers_to_addresses_and_listed_names(shift):
    web = Web(host="0.0.0.0", allowed_hosts=["Froth.example"], user=[shift])
    names = ["192.0.2.7", "froth.example", "elsewhere.example"]
    assert [_is_own_name(web, name) for name in names] == [True, True, False]
    assert not any(_is_own_name(Web(), name) for name in names)
