import shutil
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from frothscope.web._server import Address, listening

#: Tests wait on conditions, so this is spent only by one that fails.
PATIENCE_S = 240


@pytest.fixture
def host():
    """Return a function that serves an app on a free loopback port, and gives a client of it."""
    with ExitStack() as stack:

        def serve(app):
            url = stack.enter_context(listening(app, Address(port=0)))
            client = httpx.Client(base_url=url, timeout=PATIENCE_S, trust_env=False)
            if app.state.token:
                client.headers["Authorization"] = f"Bearer {app.state.token}"
            return stack.enter_context(client)

        yield serve


@pytest.fixture
def bench_folder(lab, tmp_path):
    return Path(shutil.copytree(lab, tmp_path / "bench"))


@pytest.fixture
def bench(host, bench_folder):
    from frothscope.web._workbench import workbench_app

    return host(workbench_app(bench_folder))


@pytest.fixture(scope="session")
def staffed_plant(tmp_path_factory, demo_master):
    """Two cells: a simulated one that is always in alarm, and one whose camera never works."""
    from frothscope import live, web

    folder = shutil.copytree(demo_master, tmp_path_factory.mktemp("staffed") / "plant")
    plant = live.demo_plant(folder, cells=1)
    (folder / "broken.mp4").write_bytes(b"no video")
    alarm = live.AlarmRule(name="High <b>ash</b>", value="ash_pct", above=0, delay_s=0)
    working = plant.camera[0].model_copy(update={"alarm": (alarm,), "every_s": 2})
    broken = live.CameraSettings(
        name="cleaner-1",
        source=str(folder / "broken.mp4"),
        view=working.view.replace(air_rate_m3_h=400.0),
        models=working.models,
        fault_delay_s=1e6,
    )
    hashed = web.hash_password("froth-pass")
    users = [
        {"name": role, "role": role, "password_hash": hashed} for role in ("viewer", "operator")
    ]
    changes = {"camera": (working, broken), "web": live.Web(user=users), "jobs": 1}
    return plant.model_copy(update=changes)


@pytest.fixture(scope="module")
def running_monitor(staffed_plant):
    from frothscope.live import Monitor

    with Monitor(staffed_plant) as monitor:
        yield monitor


@pytest.fixture
def control_room(host, running_monitor, staffed_plant):
    from frothscope.web._plant import plant_app

    return host(plant_app(running_monitor, staffed_plant))


@pytest.fixture(scope="module")
def chromium():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=1000 * PATIENCE_S)
    offline = [
        "--disable-background-networking",
        "--disable-component-update",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*offline, "--disable-gpu"])


class Visit:
    """A page, with its console errors and its requests to other hosts under `faults`."""

    def __init__(self, page, client):
        self.page, self.faults = page, []
        own = (str(client.base_url), "data:")
        page.set_default_timeout(1000 * PATIENCE_S)
        page.on("console", lambda line: line.type == "error" and self.faults.append(line.text))
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("request", lambda sent: sent.url.startswith(own) or self.faults.append(sent.url))
        token = client.headers.get("Authorization", "").removeprefix("Bearer ")
        page.goto(f"{own[0]}/?token={token}" if token else own[0])

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).first.click()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def offered(self, label):
        """Return a select's options, or a text field's suggestions."""
        return self.field(label).evaluate("(f) => [...(f.list ?? f).options].map((o) => o.value)")

    def confirm(self, name):
        self.page.get_by_role("dialog").get_by_role("button", name=name, exact=True).click()

    def drag(self, start, end):
        """Drag between two points, given in the frame's own pixels."""
        to_screen = """(svg, [x, y]) => {
            const point = new DOMPoint(x, y).matrixTransform(svg.getScreenCTM());
            return [point.x, point.y];
        }"""
        marks = self.page.locator(".stage svg")
        marks.scroll_into_view_if_needed()
        self.page.mouse.move(*marks.evaluate(to_screen, start))
        self.page.mouse.down()
        self.page.mouse.move(*marks.evaluate(to_screen, end))
        self.page.mouse.up()

    def sees(self, text):
        from playwright.sync_api import expect

        expect(self.page.locator("main").get_by_text(text).first).to_be_visible()


@pytest.fixture
def visit(chromium, host):  # after `host`, so that pages close before their server
    with ExitStack() as stack:

        def open_page(client, **settings):
            context = stack.enter_context(chromium.new_context(**settings))
            return Visit(context.new_page(), client)

        yield open_page
