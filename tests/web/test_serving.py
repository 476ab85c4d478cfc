import re
import signal
import socket
import subprocess
import sys

import pytest

from frothscope.core import InputError, progress_bar
from frothscope.web import serve_workbench
from frothscope.web._app import STATIC
from frothscope.web._workbench import _files, workbench_app
from frothscope.web._workbench._bench import Saving
from frothscope.web._workbench._jobs import Jobs
from frothscope.web._workbench._kept import Kept


@pytest.fixture
def bare(host, tmp_path):
    return host(workbench_app(tmp_path))


def test_a_port_in_use_is_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InputError, match=rf"^Cannot listen on 127.0.0.1 port {port}: [^\n]+$"):
            serve_workbench(tmp_path, port=port)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM")
def test_sigterm_makes_serving_return(tmp_path):
    script = (
        "import logging, sys; from frothscope.web import serve_workbench;"
        "log = logging.getLogger('frothscope'); log.setLevel('INFO');"
        "log.addHandler(logging.StreamHandler(sys.stdout));"
        "serve_workbench('.', port=0); print('returned')"
    )
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        first = server.stdout.readline()
        server.send_signal(signal.SIGTERM)
        assert first.startswith("Open http://127.0.0.1:")
        assert server.stdout.read() == "returned\n"
    assert server.returncode == 0


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "elsewhere.example"}, 400),
        ({"Host": "localhost.elsewhere.example"}, 400),
        ({"Host": "[::1"}, 400),
        ({"Origin": "http://elsewhere.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_only_the_app_s_own_pages_are_answered(bare, headers, status):
    assert bare.get("/api/folder", headers=headers).status_code == status
    assert bare.post("/api/jobs/cancel", headers=headers).status_code == status


def test_a_link_from_elsewhere_opens_the_page_under_a_strict_policy(bare):
    page = bare.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    policy = page.headers["Content-Security-Policy"]
    assert page.status_code == 200
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy and "http" not in policy
    assert bare.get("/docs").status_code == 404


def test_scripts_never_parse_text_as_html_nor_name_another_host():
    scripts = [path for path in STATIC.rglob("*.js") if "vendor" not in path.parts]
    risky = r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|https?://(?!www\.w3\.org)"
    assert len(scripts) > 20
    assert [path.name for path in scripts if re.search(risky, path.read_text("utf-8"))] == []


def test_bodies_have_limits_whether_or_not_they_state_a_length(host, tmp_path, monkeypatch):
    monkeypatch.setattr(_files, "MAX_UPLOAD_BYTES", 2_000_000)
    client = host(workbench_app(tmp_path))
    assert client.put("/api/view", content=b" " * 1_000_001).status_code == 413
    for content in (b"a" * 2_000_001, iter([b"a" * 1_000_000, b"a" * 1_000_001])):
        refusal = client.put("/api/uploads/big.csv", content=content)
        assert (refusal.status_code, "2 MB" in refusal.text) == (413, True)
    assert list(tmp_path.iterdir()) == []


def test_a_job_tells_its_progress_and_stops_when_cancelled(until, tmp_path):
    def endless(job):
        with progress_bar("Counting", total=4) as bar:
            bar.update()
            until(lambda: bar.update(0))

    jobs = Jobs(Kept(tmp_path))
    job = jobs.start("measure", "a.csv", Saving(output="a.csv"), endless)
    until(lambda: (job.step, job.share) == ("Counting", 0.25))
    with pytest.raises(InputError, match=r"Still making a\.csv"):
        jobs.start("train", "b.froth", Saving(output="b.froth"), endless)
    jobs.cancel()
    until(lambda: not job.is_active)
    assert job.state == "cancelled"
