"""The control room's tags, advice and shift report, in a browser."""


def test_a_dose_is_changed_and_the_shift_reviewed(control_room, running_monitor, visit, until):
    user = visit(control_room)
    user.field("Name").fill("operator")
    user.field("Password").fill("froth-pass")
    user.page.keyboard.press("Enter")
    user.page.locator(".cell", has_text="rougher-1").click()
    user.field("Collector (g/t)").fill("150")
    user.button("Set").first.dblclick()
    until(lambda: running_monitor.latest("rougher-1").tags["collector_g_t"].value == 150)
    user.page.reload()
    user.page.get_by_role("row", name="Collector (g/t) 150").wait_for()
    user.sees("Advice:")

    user.follow("Shift report")
    user.sees("rougher-1: advice on Collector")
    assert not user.faults
