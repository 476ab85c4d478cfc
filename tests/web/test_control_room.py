import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families

from frothscope.live import Web
from frothscope.simulate import CONDITIONS
from frothscope.web._plant import plant_app

VIEWER, OPERATOR = ("viewer", "froth-pass"), ("operator", "froth-pass")


def strict_json(response):
    return json.loads(response.raise_for_status().text, parse_constant=pytest.fail)


def every_route(client):
    paths = client.get("/api/openapi.json", auth=VIEWER).json()["paths"]
    return [
        (method, re.sub(r"{\w+_id}", "1", path).replace("{name}", "rougher-1"))
        for path, methods in paths.items()
        for method in methods
        if path not in ("/api/session", "/healthz")
    ]


def test_every_route_needs_a_login_and_every_change_an_operator(control_room):
    routes = every_route(control_room)
    assert len(routes) > 15
    for method, path in routes:
        assert control_room.request(method, path).status_code == 401, path
        if method != "get":
            assert control_room.request(method, path, auth=VIEWER).status_code == 403, path
    assert control_room.get("/api/openapi.json").status_code == 401
    assert control_room.get("/healthz").json() == {"status": "ok"}


def test_a_session_cookie_is_guarded_and_ends_at_logout(control_room):
    wrong = control_room.post("/api/session", json={"name": "viewer", "password": "wrong"})
    assert (wrong.status_code, "set-cookie" in wrong.headers) == (401, False)
    login = control_room.post("/api/session", json={"name": "viewer", "password": "froth-pass"})
    cookie, *flags = login.headers["set-cookie"].split("; ")
    assert {"HttpOnly", "SameSite=strict"} <= set(flags)
    assert control_room.get("/api/cameras").status_code == 200
    control_room.delete("/api/session")
    assert control_room.get("/api/cameras", headers={"Cookie": cookie}).status_code == 401


def test_latest_has_the_documented_form(host, running_monitor, staffed_plant, until):
    client = host(plant_app(running_monitor, staffed_plant.model_copy(update={"web": Web()})))

    def measured():
        latest = strict_json(client.get("/api/cameras/rougher-1/latest"))
        return latest["status"] != "bad" and latest

    latest = until(measured)
    assert list(latest)[:5] == ["timestamp", "status", "reason", "values", "estimates"]
    assert datetime.fromisoformat(latest["timestamp"]).tzinfo
    assert latest["values"]["d32_mm"] > 0
    ash = latest["estimates"]["ash_pct"]
    assert ash["lower"] < ash["estimate"] < ash["upper"]

    dead = strict_json(client.get("/api/cameras/cleaner-1/latest"))
    assert (dead["status"], set(dead["values"].values())) == ("bad", {None})
    assert client.get("/api/cameras/nowhere/latest").status_code == 404


def test_metrics_give_a_dead_camera_a_status_and_no_values(control_room, until):
    def samples():
        text = control_room.get("/metrics", auth=VIEWER).text
        found = {
            (sample.name.removeprefix("frothscope_"), *sample.labels.values()): sample.value
            for family in text_string_to_metric_families(text)
            for sample in family.samples
        }
        return ("value", "rougher-1", "d32_mm") in found and found

    found = until(samples)
    assert found["estimate", "rougher-1", "ash_pct"] > 0
    assert (found["status", "cleaner-1", "bad"], found["readings_total", "cleaner-1"]) == (1, 0)
    assert not [
        key for key in found if key[:2] in {("value", "cleaner-1"), ("estimate", "cleaner-1")}
    ]


def test_assays_are_imported_shown_on_the_trend_and_removed(control_room):
    control_room.auth = OPERATOR
    sampled = (datetime.now(UTC) - timedelta(minutes=5)).replace(microsecond=0)
    sheet = f"time,ash_pct\n{sampled.isoformat()},8.75\n"
    query = {"file_name": "lab.csv", "camera": "cleaner-1"}
    (label,) = strict_json(control_room.put("/api/uploads/labels", params=query, content=sheet))
    assert (label["by"], datetime.fromisoformat(label["start"])) == ("operator", sampled)
    trend = strict_json(control_room.get("/api/cameras/cleaner-1/trend?series=ash_pct"))
    assert (trend["assays"], set(trend["series"]["ash_pct"]["mean"])) == ([label], {None})
    control_room.delete(f"/api/labels/{label['id']}").raise_for_status()
    assert control_room.get("/api/cameras/cleaner-1/labels").json() == []


def test_mistakes_are_refused_in_words(control_room):
    control_room.auth, camera = OPERATOR, "/api/cameras/rougher-1"
    assay = {"target": "ash_pct", "value": 8, "sampled": "2026-01-01T10:00Z"}
    for refusal in (
        control_room.post(f"{camera}/assays", json=assay | {"sampled": "2026-01-01T10:00"}),
        control_room.post(f"{camera}/assays", json=assay | {"value": "NaN"}),
        control_room.post(f"{camera}/assays", json=assay | {"value": True}),
        control_room.post(f"{camera}/assays", json=assay | {"target": "condition"}),
        control_room.put(f"{camera}/view", json={"mm_per_px": -1}),
        control_room.put(f"{camera}/view", json={}),
        control_room.post(f"{camera}/models/switch", json={"target": "condition"}),
        control_room.get(f"{camera}/trend?series=d32_mm&end=0001-01-01T00:00Z"),
        control_room.post("/api/alarms/987654/acknowledge"),
    ):
        assert refusal.status_code in (400, 422), refusal.request.content
        assert isinstance(refusal.json()["detail"], str)


def logged_in(user, name):
    user.field("Name").fill(name)
    user.field("Password").fill("froth-pass")
    user.page.keyboard.press("Enter")
    return user


def test_from_a_live_alarm_to_an_assay_and_a_swapped_model(
    control_room, running_monitor, visit, until
):
    def model_in_use():
        return running_monitor.latest("rougher-1").estimates["ash_pct"].model

    user = logged_in(visit(control_room, timezone_id="Australia/Perth"), "operator")
    page = user.page
    line = page.locator(".alarm-line", has_text="High <b>ash</b>")
    line.get_by_role("link", name="rougher-1").click()
    line.get_by_role("button", name="Acknowledge").click()
    until(lambda: any(a.acknowledged_by == "operator" for a in running_monitor.past_alarms()))
    page.locator(".photo img[src]").wait_for()
    user.button("7 d").click()
    page.locator(".trends[aria-busy=false] canvas").first.wait_for()

    user.follow("Assays and labels")
    sampled = (datetime.now(UTC) - timedelta(minutes=45)).replace(second=0, microsecond=0)
    user.field("Result").fill("8.42")
    user.field("Sample taken").fill(f"{sampled + timedelta(hours=8):%Y-%m-%dT%H:%M}")
    user.button("Save assay").click()
    user.sees(re.compile("Saved 8.42 %.* Estimates of ash_pct are now corrected by"))
    assert sorted(user.offered("It was")) == sorted(CONDITIONS)
    user.field("It was").fill("normal")
    user.button("Save label").click()
    user.sees("Saved normal")
    period, assay = running_monitor.labels("rougher-1", most=2)
    assert (period.value, assay.value, assay.start, assay.by) == (
        "normal",
        8.42,
        sampled,
        "operator",
    )

    user.follow("View")
    user.field("Lip direction (°)").fill("88")
    user.button("Save view").click()
    user.confirm("Use this view")
    user.sees("It applies from the next reading.")
    assert running_monitor.cameras()["rougher-1"].view.lip_deg == 88

    user.follow("Models")
    first = model_in_use()
    user.button("Retrain from history").first.click()
    if running_monitor.search_labels("rougher-1").outliers["ash_pct"]:  # a simulated upset
        user.confirm("Retrain from history")
    page.locator(".badge.new").wait_for()
    user.sees(f"{first}, on the same labels")
    last = running_monitor.retraining("rougher-1")
    is_worse = last.new.validation["rmse"] > last.running_on_history.validation["rmse"]
    assert page.get_by_text("scores worse than the running model").count() == is_worse
    user.button("Start").click()
    user.confirm("Start")
    until(lambda: model_in_use() != first)
    user.button("Switch back").click()
    user.confirm("Switch back")
    until(lambda: model_in_use() == first)

    user.follow("Alarms")
    user.sees("Earlier")
    user.follow("System")
    user.sees("/api/cameras/{name}/latest")
    assert user.faults == []


def test_the_forms_ask_before_replacing_and_an_import_is_undone(
    control_room, running_monitor, visit, tmp_path
):
    def values():
        return sorted((one.target, one.value) for one in running_monitor.labels("cleaner-1"))

    def enter(value, answer=None):
        user.field("Result").fill(value)
        user.button("Save assay").click()
        if answer:
            user.confirm(answer)
        user.sees(f"Saved {value} %")

    user = logged_in(visit(control_room, timezone_id="UTC"), "operator")
    user.page.locator(".cell", has_text="cleaner-1").press("Enter")
    user.follow("Assays and labels")
    user.field("Sample taken").fill("2026-03-01T08:00")
    enter("7.5")
    enter("8.5", "Replace")
    enter("8.7", "Keep both")
    assert values() == (entered := [("ash_pct", 8.5), ("ash_pct", 8.7)])

    (sheet := tmp_path / "lab.csv").write_text(
        "Sample no,time,stream,Ash_pct\n"
        "17,2026-03-01T08:00Z,concentrate,9.1\n18,2026-03-01T08:00Z,feed,27.5\n"
    )
    user.field("Sheet").set_input_files(sheet)
    user.button("Import").click()
    user.confirm("Replace")
    user.sees("Saved 1 of ash_pct for cleaner-1, 1 of feed_ash_pct for cleaner-1.")
    assert values() == [("ash_pct", 9.1), ("feed_ash_pct", 27.5)]
    user.button("Import").click()
    user.sees("Nothing is new")
    user.button("Undo").click()
    user.confirm("Undo import")
    user.sees("No sheet has been imported")
    assert values() == entered
    assert [fault for fault in user.faults if "409" not in fault] == []


def test_a_viewer_is_told_in_words_of_a_dead_camera_and_a_lost_connection(control_room, visit):
    from playwright.sync_api import expect

    user = logged_in(visit(control_room, viewport={"width": 820, "height": 1100}), "viewer")
    page = user.page
    working, dead = (page.locator(".cell", has_text=name) for name in ("rougher-1", "cleaner-1"))
    expect(dead).to_contain_text("NO VALID READING")
    expect(working).to_contain_text(re.compile(r"\d mm/s"))
    assert user.button("Acknowledge").count() == 0
    assert user.faults == []

    page.context.set_offline(True)
    expect(page.locator("#offline")).to_contain_text("No connection to the server")
    expect(working).to_contain_text("NO CONNECTION")
    assert not re.search(r"\d", "".join(working.locator("dd").all_inner_texts()))
    page.context.set_offline(False)
    expect(working).to_contain_text(re.compile(r"\d mm/s"))

    working.press("Enter")
    user.follow("Assays and labels")
    expect(user.button("Save assay")).to_be_disabled()

    user.follow("Live")
    curves = page.locator(".trends canvas").first
    expect(curves).to_be_visible()
    page.context.set_offline(True)
    user.button("30 d").click()
    expect(curves).to_be_hidden()
    page.context.set_offline(False)
    expect(curves).to_be_visible()
