"""Who gets in without a login, and where a login needs HTTPS."""

import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest

from frothscope.live import Web
from frothscope.web import hash_password
from frothscope.web._plant import plant_app
from frothscope.web._token import kept_token
from frothscope.web._workbench import workbench_app

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs file modes and a shell")


def routes_of(app):
    paths = app.openapi()["paths"].items()
    return [(method, re.sub(r"{.*?}", "1", path)) for path, methods in paths for method in methods]


def test_the_workbench_answers_only_to_its_token(host, tmp_path):
    client = host(app := workbench_app(tmp_path))
    routes = [route for route in routes_of(app) if route[1] != "/healthz"]
    assert len(routes) > 15
    for header in ("", "Bearer", f"Bearer {workbench_app(tmp_path).state.token}"):
        client.headers["Authorization"] = header
        assert {client.request(*route).status_code for route in routes} == {403}
    assert list(tmp_path.iterdir()) == []
    assert "set-cookie" not in client.get("/?token=é").headers
    entry = client.get(f"/?token={app.state.token}")
    assert (entry.headers["location"], "HttpOnly" in entry.headers["set-cookie"]) == ("/", True)
    assert client.get("/api/folder").status_code == 200


def test_a_control_room_without_users_is_open_to_watch_only(host, running_monitor, staffed_plant):
    plant = staffed_plant.model_copy(update={"web": Web()})
    client = host(app := plant_app(running_monitor, plant))
    del client.headers["Authorization"]
    assert client.get("/api/screen").status_code == client.get("/metrics").status_code == 200
    changes = [(m, path) for m, path in routes_of(app) if m != "get" and path != "/api/session"]
    assert {client.request(*route).status_code for route in changes} == {403}

    token = plant.store.with_name("history-token").read_text().strip()
    restarted = host(plant_app(running_monitor, plant))
    restarted.headers["Authorization"] = f"Bearer {token}"
    assert restarted.get("/api/session").json()["role"] == "operator"
    assert restarted.post("/api/alarms/987654/acknowledge").status_code == 400


@posix
def test_a_token_that_others_could_read_is_replaced(tmp_path):
    first = kept_token(file := tmp_path / "token")
    assert (kept_token(file), file.stat().st_mode & 0o777) == (first, 0o600)
    file.chmod(0o644)
    assert (kept_token(file) != first, file.stat().st_mode & 0o777) == (True, 0o600)


@posix
def test_serve_opens_its_link_without_showing_the_token_to_other_accounts(
    tmp_path, chromium, until
):
    (browser := tmp_path / "browser").write_text('#!/bin/sh\necho "$@" > asked.txt')
    browser.chmod(0o755)
    command = [sys.executable, "-m", "frothscope", "serve", "--port", "0"]
    settings = {"env": os.environ | {"BROWSER": str(browser)}, "cwd": tmp_path, "text": True}
    with subprocess.Popen(command, stderr=subprocess.PIPE, **settings) as server:
        try:
            link = next(word for line in server.stderr for word in line.split() if "://" in word)
            address, _, token = link.partition("/?token=")
            asked = until(lambda: (f := tmp_path / "asked.txt").exists() and f.read_text().strip())
            assert len(token) > 40 and token not in asked
            assert Path(urlsplit(asked).path).parent.stat().st_mode & 0o077 == 0
            assert httpx.get(f"{address}/api/folder", trust_env=False).status_code == 403
            with chromium.new_context() as context:
                page = context.new_page()
                page.goto(address)
                page.locator("#offline", has_text="Open the link").wait_for(timeout=240_000)
                page.goto(asked, wait_until="commit")
                page.wait_for_url(f"{address}/", timeout=240_000)
                assert page.evaluate("fetch('/api/folder').then((answer) => answer.status)") == 200
        finally:
            server.terminate()


@pytest.mark.parametrize(
    ("web", "damage", "told"),
    [
        ('host = "192.0.2.1"', "", "plain_http = true"),
        ('host = "192.0.2.1"\nplain_http = true', "", "is in order"),
        ("", "0", "frothscope password"),
    ],
)
def test_the_check_and_the_start_refuse_the_same(run, tmp_path, web, damage, told):
    (file := tmp_path / "plant.toml").write_text(
        f'[[camera]]\nname = "a"\nsource = "simulator:0"\n[web]\n{web}\n[[web.user]]\nname = "al"\n'
        f'role = "viewer"\npassword_hash = "{hash_password("froth-pass")}{damage}"'
    )
    status, _, messages = run("serve", file, "--check")
    assert told in messages
    if status:
        assert run("serve", file)[::2] == (2, messages)
