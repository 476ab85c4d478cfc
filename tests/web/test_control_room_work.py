"""A reload, a second tab, a restart or a double click loses nothing, and claims nothing untrue."""

import re
import shutil
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pandas as pd
import pytest

import frothscope
from frothscope import live, web
from frothscope.web._plant import plant_app

expect = pytest.importorskip("playwright.sync_api").expect

PERTH = {"timezone_id": "Australia/Perth"}


@pytest.fixture(scope="module")
def pixel_model(lab, tmp_path_factory):
    model = frothscope.train(lab, labels=lab / "assays.csv", target="ash_pct", method="ridge")
    model.save(path := tmp_path_factory.mktemp("model") / "cell-ash_pct-1.froth")
    return path


@pytest.fixture
def room(host, tmp_path):
    """Return a starter of a plant whose cameras are down. What it gives can `restart`."""
    (source := tmp_path / "broken.mp4").write_bytes(b"no video")
    with ExitStack() as stack:

        def start(names=("cell",), fault_delay_s=1e6, **settings):
            camera = {"source": str(source), "every_s": 2, "fault_delay_s": fault_delay_s}
            cameras = [camera | {"name": name} for name in names]
            plant = live.Plant(store=tmp_path / "history.db", camera=cameras, jobs=1, **settings)
            app = plant_app(stack.enter_context(live.Monitor(plant)), plant)

            def restart():
                stack.close()
                app.state.monitor = room.monitor = stack.enter_context(live.Monitor(plant))

            room = SimpleNamespace(plant=plant, monitor=app.state.monitor, restart=restart)
            room.client = host(app)
            return room

        yield start


def opened(user, place):
    user.page.evaluate("(place) => { location.hash = place; }", place)
    return user


def test_a_model_in_pixels_is_started_stopped_by_a_scale_and_still_listed(room, visit, pixel_model):
    room = room()
    room.plant.folder("models").mkdir()
    shutil.copy(pixel_model, room.plant.folder("models"))
    user, other = (opened(visit(room.client), "models/cell") for _ in range(2))
    user.sees("No model estimates this now.")
    user.sees("RMSE (%)")
    user.button("Start").dblclick()
    user.confirm("Start")
    expect(other.button("Stop")).to_be_visible()
    assert other.button("Switch back").count() == 0

    user.follow("View")
    user.field("Scale (mm/px)").fill("0.5")
    user.page.reload()
    user.sees("These changes are not saved yet.")
    user.button("Save view").click()
    user.confirm("Use this view")
    user.confirm("Stop and use this view")
    user.sees("The model of ash_pct is stopped.")
    assert room.monitor.cameras()["cell"].view.mm_per_px == 0.5

    assert [fault for fault in user.faults if "400" not in fault] == []

    user.page.close()
    other.page.goto("about:blank")
    room.restart()
    other.page.go_back()
    other.sees(re.compile("It cannot be started.*lengths in pixels"))
    expect(other.button("Start")).to_be_disabled()


def test_a_view_that_another_tab_saved_is_not_replaced_unseen(room, visit):
    room = room()
    user = opened(visit(room.client), "view/cell")
    expect(user.field("Scale (mm/px)")).to_have_value("")
    room.monitor.set_view("cell", frothscope.View(mm_per_px=0.5))
    expect(user.field("Scale (mm/px)")).to_have_value("0.5")
    user.field("Lip direction (°)").fill("90")
    room.monitor.set_view("cell", frothscope.View(mm_per_px=0.7))
    user.sees("The view was changed elsewhere")
    user.button("Show the view in use").click()
    expect(user.field("Scale (mm/px)")).to_have_value("0.7")
    assert user.faults == []


def test_a_ruler_is_kept_while_its_scale_is_in_use(room, visit):
    room = room()
    user = opened(visit(room.client), "view/cell")
    user.field("Ruler length (px)").fill("100")
    user.field("Ruler length (mm)").fill("12,5")
    user.button("Save view").click()
    user.confirm("Use this view")
    user.sees("Saved.")
    tab = user.page.context.new_page()
    tab.goto(user.page.url)
    expect(tab.get_by_label("Ruler length (mm)")).to_have_value("12,5")
    room.monitor.set_view("cell", frothscope.View(mm_per_px=0.7))
    expect(tab.get_by_label("Scale (mm/px)")).to_have_value("0.7")
    expect(tab.get_by_label("Ruler length (mm)")).to_have_value("")


def test_an_old_mistyped_assay_is_pointed_out_found_and_removed(room, visit):
    room = room()
    times = pd.date_range("2026-03-01", periods=130, freq="4h", tz=UTC)
    values = [91.0, *[8.6, 8.8, 9.0] * 43]
    room.monitor.import_labels(pd.DataFrame({"time": times, "ash_pct": values}))
    user = opened(visit(room.client, **PERTH), "models/cell")
    user.follow("Check the assays")
    user.button("Older").dblclick()
    user.sees("51 to 75 of 130")
    user.field("Search").fill("2026-03-01 08:00")
    user.sees("1 to 1 of 1")
    user.sees("usually 8.80 %")
    user.button("Remove").dblclick()
    user.confirm("Remove")
    user.sees("Nothing is found.")
    assert len(room.monitor.labels("cell", most=200)) == 129

    user.field("Assay of").fill("ash_pct")
    user.field("Result").fill("0.91")
    user.field("Sample taken").fill("2150-03-02T09:30")
    user.page.reload()
    user.button("Save assay").click()
    user.sees("2150-03-02 09:30 (UTC+08:00) is in the future")
    user.field("Sample taken").fill("2026-03-02T09:30")
    user.button("Save assay").dblclick()
    user.sees(re.compile(r"Saved 0.91 %.*cell has no model of it. It is far from the usual 8.80 %"))
    assert len(room.monitor.labels("cell", most=200)) == 130


def test_a_sheets_columns_are_picked_and_its_times_are_the_pages(room, visit, tmp_path):
    room = room()
    (sheet := tmp_path / "lab.csv").write_text(
        'Sampled,Reported,ash_pct,"Frother, µL"\n2026-03-01 08:00,2026-03-01 11:00,9.1,40\n',
        "utf-8",
    )
    user = opened(visit(room.client, **PERTH), "assays/cell")
    user.field("Sheet").set_input_files(sheet)
    user.page.get_by_text("How to read the sheet").click()
    user.field("Column of sample times").select_option("Sampled")
    user.field("Frother, µL").check()
    user.button("Import").dblclick()
    user.sees(re.compile("Its times: 2026-03-01 08:00.* No estimate of Frother, µL is corrected"))
    [label] = room.monitor.labels("cell")
    assert (label.value, label.start) == (
        40,
        datetime(2026, 3, 1, 8, tzinfo=UTC) - timedelta(hours=8),
    )
    assert user.faults == []


def test_on_a_phone_an_alarm_is_readable_and_a_double_click_takes_one(room, visit, until):
    def unseen():
        return sum(not alarm.acknowledged for alarm in room.monitor.alarms())

    room = room(names=("one", "two"), fault_delay_s=0)
    until(lambda: unseen() == 2)
    user = visit(room.client, viewport={"width": 360, "height": 640})
    line = user.page.locator(".alarm-line")
    expect(line).to_contain_text("1 more")
    assert line.locator("p").bounding_box()["width"] > 300
    assert user.page.evaluate("document.documentElement.scrollWidth") <= 360

    user.button("Acknowledge").click()
    expect(line).not_to_contain_text("1 more")
    expect(user.button("Acknowledge")).to_be_enabled()
    user.button("Acknowledge").hover()
    user.page.mouse.down(click_count=2)
    user.page.mouse.up(click_count=2)
    user.follow("Alarms")
    user.sees("There are no earlier alarms.")
    assert unseen() == 1


def test_a_logout_that_failed_says_so(room, visit):
    account = {"name": "a", "role": "viewer", "password_hash": web.hash_password("froth-pass")}
    user = visit(room(web={"user": [account]}).client)
    user.field("Name").fill("a")
    user.field("Password").fill("froth-pass")
    user.button("Log in").dblclick()
    user.button("Log out").wait_for()
    user.page.context.set_offline(True)
    user.button("Log out").click()
    expect(user.page.get_by_text("You are still logged in.")).to_be_visible()
    user.page.context.set_offline(False)
    user.button("Log out").click()
    user.sees("Log in")
