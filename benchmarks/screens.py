"""How fast the control room's trends draw, and whether open screens cost readings.

    python benchmarks/screens.py

It runs simulated cameras with a year of invented history, and needs chromium on the PATH. The
browser shares the monitor's cores, which a plant's screens do not. Exit status 1 means that a
trend took over a second, or that a clip was lost while the screens were open.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
import time

SPANS = ("8 h", "24 h", "7 d", "30 d", "1 year", "1 h")
OFFLINE = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
# From the click until all six charts are painted.
TIME_A_TREND = """async (span) => {
    const frame = () => new Promise(requestAnimationFrame);
    const began = performance.now();
    [...document.querySelectorAll("button")].find((b) => b.textContent === span).click();
    while (document.querySelector(".trends").ariaBusy === "true") await frame();
    await frame();
    if (document.querySelector(".trends[hidden], main .panel:last-child .notice.bad")) {
        throw new Error(`The trend of ${span} is empty, or failed.`);
    }
    return (performance.now() - began) / 1000;
}"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cameras", type=int, default=12)
    parser.add_argument("--days", type=float, default=365, help="of history")
    parser.add_argument("--screens", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=40, help="with the screens open")
    options = parser.parse_args()
    if not (chromium := shutil.which("chromium")):
        sys.exit("This benchmark needs chromium on the PATH.")

    # Here, since each of the monitor's processes imports this file again.
    from playwright.sync_api import sync_playwright

    from frothscope.live import Monitor, demo_plant
    from frothscope.web._plant import plant_app
    from frothscope.web._server import Address, listening

    def clips_during(seconds: float) -> tuple[int, int]:
        before = monitor.health().cameras
        time.sleep(seconds)
        pairs = [(before[name], after) for name, after in monitor.health().cameras.items()]
        made = sum(b.readings - a.readings for a, b in pairs)
        return made, sum(b.dropped + b.failed - a.dropped - a.failed for a, b in pairs)

    with tempfile.TemporaryDirectory() as folder:
        plant = demo_plant(folder, cells=options.cameras, history_days=options.days)
        names = [camera.name for camera in plant.camera]
        with (
            Monitor(plant) as monitor,
            listening(plant_app(monitor, plant), Address(port=0)) as url,
            sync_playwright() as playwright,
        ):
            browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
            patience_s = time.monotonic() + 120
            while min(counts.readings for counts in monitor.health().cameras.values()) < 2:
                if time.monotonic() > patience_s:
                    sys.exit("Not every camera gave readings within two minutes.")
                time.sleep(0.5)
            size_mb = monitor.health().store_bytes / 1e6
            print(f"{len(names)} cameras, {options.days:g} days of history, {size_mb:,.0f} MB")
            alone = clips_during(options.seconds / 2)

            context = browser.new_context(viewport={"width": 1440, "height": 900})
            context.set_default_timeout(60_000)
            page, times_s = context.new_page(), {span: [] for span in SPANS}
            for name in dict.fromkeys([names[0], names[len(names) // 2], names[-1]]):
                page.goto(f"{url}/?{name}#cell/{name}")
                page.locator(".trends[aria-busy=false]").wait_for()
                for span in SPANS:
                    times_s[span].append(page.evaluate(TIME_A_TREND, span))
            page.close()
            print(f"{'trend':8}{'median':>8}{'slowest':>9}")
            for span, each in times_s.items():
                print(f"{span:8}{statistics.median(each):6.2f} s{max(each):7.2f} s")

            # Half show all cells, and half one cell with its trends.
            for number in range(options.screens):
                page = context.new_page()
                page.goto(url + (f"/#cell/{names[number % len(names)]}" if number % 2 else ""))
                page.locator(".photo").first.wait_for()
            watched = clips_during(options.seconds)
            connected = sum(page.locator("#offline").is_hidden() for page in context.pages)
            browser.close()

    due = len(names) / plant.camera[0].every_s * options.seconds
    print(f"No screen: {alone[0]} readings of {due / 2:.0f} due, {alone[1]} clips lost")
    print(f"{connected} screens: {watched[0]} readings of {due:.0f} due, {watched[1]} clips lost")
    is_quick = max(map(max, times_s.values())) <= 1
    return int(not is_quick or watched[1] > 0 or connected < options.screens)


if __name__ == "__main__":
    sys.exit(main())
