"""Make the manual's pictures, all of simulated froth: python docs/_ext/pictures.py [PART...]

The tutorials' pictures come from their own commands. Screenshots need Chromium, and the camera
tutorial runs in real time, for about six minutes.
"""

import argparse
import io
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from examples import blocks, commands
from flag_scenes import EXAMPLES, Example, froth
from PIL import Image
from playwright.sync_api import Page, sync_playwright

import frothscope

DOCS = Path(__file__).resolve().parents[1]
_COMMAND = (sys.executable, "-m", "frothscope")
_GAP_PX = 10


def flags(folder: Path) -> None:
    for flag, example in EXAMPLES.items():
        pair = [Image.fromarray(example.rgb(0)), _outlined(example, flag, folder)]
        _keep(_side_by_side(pair), f"flag-{flag}.jpg", width_px=640)


def sizes(folder: Path) -> None:
    row = [_outlined(Example(froth(size_px)), f"size{size_px}", folder) for size_px in (22, 44, 80)]
    _keep(_side_by_side(row), "sizes.jpg")


def campaign(folder: Path) -> None:
    for arguments in commands(DOCS / "campaign.md"):
        _run(folder, *arguments, *["--figures", "figures"] * (arguments[0] in ("report", "advise")))
    for figure, name in {
        "froth-by-test": "campaign-froth.jpg",
        "ash_pct-ranking": "campaign-ranking.png",
        "ash_pct-by-sample": "campaign-samples.png",
    }.items():
        _keep(folder / "figures" / f"{figure}.png", name)
    doses = folder / "figures/advice-on-frother_ul-and-collector_ul.png"
    _keep(doses, "campaign-doses.png", width_px=560)


def workbench(folder: Path) -> None:
    if not (folder / "lab").exists():
        _run(folder, *commands(DOCS / "campaign.md")[0])
    bench = shutil.copytree(folder / "lab/campaign", folder / "bench", dirs_exist_ok=True)
    with _served(bench) as page:
        page.get_by_role("link", name="View", exact=True).click()
        page.locator(".drawing img[src]").wait_for()
        _drag(page, (20, 20), (620, 460))
        page.get_by_role("button", name="Lip arrow").click()
        _drag(page, (500, 260), (500, 420))
        page.get_by_role("button", name="Ruler").click()
        _drag(page, (80, 400), (318, 400))
        page.get_by_label("Ruler length (mm)").fill("50")
        page.keyboard.press("Enter")
        page.get_by_text("Saved view.toml.").wait_for()
        _shoot(page, "view.jpg")
        page.get_by_role("link", name="Videos", exact=True).click()
        page.get_by_text("Each arrow").wait_for()
        _shoot(page, "workbench.jpg")


def camera(folder: Path) -> None:
    tutorial, plant = DOCS / "camera.md", folder / "plant.toml"
    pieces = blocks(tutorial, "toml")
    plant.write_text(pieces[0])
    with _served(folder, "plant.toml") as page:
        _open_cell(page)
        _shoot(page, "camera-live.jpg", down_to=".live")
    for arguments in commands(tutorial):
        if arguments[0] != "serve":
            _run(folder, *arguments)
    plant.write_text("".join(pieces))
    with _served(folder, "plant.toml") as page:
        _open_cell(page)
        page.get_by_text("High ash").first.wait_for()
        _shoot(page, "advice.jpg", down_to=".control")
        advice = page.locator(".control .panel").first
        for minutes in (0.2, 4, 0.5):
            if move := re.search(r"Collector to ([\d.]+)", advice.inner_text()):
                page.get_by_label("Collector (g/t)", exact=True).fill(move[1])
                page.keyboard.press("Enter")
            page.wait_for_timeout(60_000 * minutes)
        advice.get_by_text("No move is needed").wait_for()
        _shoot(page, "camera-settled.jpg", start=".control", down_to=".trends > *")
        page.goto((folder / "response.html").as_uri())
        _keep(io.BytesIO(page.locator("figure").first.screenshot()), "responses.png")


def control_room(folder: Path) -> None:
    with _served(folder, "--demo") as page:
        page.get_by_text("Advice: Collector").first.wait_for()
        page.wait_for_timeout(30_000)
        _shoot(page, "cells.jpg")
        _open_cell(page, "rougher-2")
        page.get_by_text("8 h", exact=True).click()
        _shoot(page, "control-room.jpg", down_to=".trends > *")


def _run(folder: Path, *arguments: str) -> None:
    subprocess.run([*_COMMAND, *arguments], cwd=folder, check=True)


def _outlined(example: Example, name: str, folder: Path) -> Image.Image:
    video = example.write(folder / f"{name}.mp4")
    frothscope.segment(video, folder / name, every_s=1, progress=False, **example.options)
    return Image.open(min((folder / name / "overlays").iterdir()))


def _side_by_side(pictures: list[Image.Image]) -> Image.Image:
    step, height = pictures[0].width + _GAP_PX, pictures[0].height
    row = Image.new("RGB", (step * len(pictures) - _GAP_PX, height), "white")
    for place, picture in enumerate(pictures):
        row.paste(picture, (step * place, 0))
    return row


@contextmanager
def _served(folder: Path, *arguments: str) -> Iterator[Page]:
    command = [*_COMMAND, "serve", *arguments, "--port", "0", "--no-browser"]
    with (
        subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            links = (re.search(r"http://\S+", line) for line in server.stderr)
            link = next(filter(None, links))[0]
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            page.set_default_timeout(240_000)
            page.goto(link)
            yield page
        finally:
            server.terminate()


def _open_cell(page: Page, name: str = "rougher-1") -> None:
    page.locator(".cell", has_text=name).click()
    page.locator(".live img[src]").wait_for()
    page.wait_for_timeout(10_000)


def _drag(page: Page, *ends_px: tuple[int, int]) -> None:
    to_screen = """(svg, [x, y]) => {
        const point = new DOMPoint(x, y).matrixTransform(svg.getScreenCTM());
        return [point.x, point.y];
    }"""
    for end_px, press in zip(ends_px, (page.mouse.down, page.mouse.up), strict=True):
        page.mouse.move(*page.locator(".stage svg").evaluate(to_screen, end_px))
        press()


def _shoot(page: Page, name: str, *, start: str = "body", down_to: str = "main") -> None:
    page.evaluate("scrollTo(0, 0)")
    page.wait_for_timeout(3000)
    first, last = (page.locator(part).first.bounding_box() for part in (start, down_to))
    top = max(first["y"] - 8, 0)
    clip = {"x": 0, "y": top, "width": 1280, "height": last["y"] + last["height"] + 8 - top}
    _keep(io.BytesIO(page.screenshot(full_page=True, clip=clip)), name, width_px=1280)


def _keep(source: Image.Image | Path | io.BytesIO, name: str, width_px: int = 1100) -> None:
    picture = (source if isinstance(source, Image.Image) else Image.open(source)).convert("RGB")
    picture.thumbnail((width_px, 10_000), Image.Resampling.LANCZOS)
    if name.endswith(".png"):
        picture = picture.quantize(128, dither=Image.Dither.NONE)
    picture.save(DOCS / "images" / name, quality=72, optimize=True)


if __name__ == "__main__":
    parts = {f.__name__: f for f in (flags, sizes, campaign, workbench, camera, control_room)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"By default all: {', '.join(parts)}.")
    with tempfile.TemporaryDirectory() as scratch:
        for part in parser.parse_args().parts or parts:
            parts[part](Path(scratch))
