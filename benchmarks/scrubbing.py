"""How long a scrub step takes in the workbench, with outlines, arrows and the reading.

    python benchmarks/scrubbing.py [VIDEO]

Without a video it simulates froth at 1080p. A step is the two requests that the Videos page makes,
without the browser's drawing. Exit status 1 means that the median step to the next frame took over
0.25 s.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import httpx

from frothscope.simulate import Foam, Scene, write_video
from frothscope.web._server import Address, listening
from frothscope.web._workbench import workbench_app

TARGET_S = 0.25
MOVES = {
    "to the next frame": range(1, 13),
    "to the frame before": range(11, 0, -1),
    "to another place": (60, 20, 75, 40, 5, 70),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("video", nargs="?", type=Path, help="of 100 frames or more")
    video = parser.parse_args().video
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, video.name if video else "froth.mp4")
        if video:
            shutil.copy(video, path)
        else:
            scene = Scene((1920, 1080), foam=Foam(diameter_px=60), velocity_px_s=(60, 200))
            write_video(path, scene.frames(fps=25, count=100), fps=25)
        app = workbench_app(folder)
        token = {"Authorization": f"Bearer {app.state.token}"}
        with (
            listening(app, Address(port=0)) as url,
            httpx.Client(base_url=url, headers=token, timeout=600, trust_env=False) as client,
        ):

            def step(frame: int) -> tuple[float, float]:
                began_s, used_s = time.perf_counter(), time.process_time()
                for route in ("frame", "reading"):
                    look = {"recording": path.name, "frame": frame}
                    client.post(f"/api/{route}", json=look).raise_for_status()
                return time.perf_counter() - began_s, time.process_time() - used_s

            step(0)
            medians = {
                move: [statistics.median(times) for times in zip(*map(step, frames), strict=True)]
                for move, frames in MOVES.items()
            }
    for move, (clock_s, processor_s) in medians.items():
        print(f"A step {move}: {clock_s:.3f} s, and {processor_s:.3f} s of processor time")
    return int(medians["to the next frame"][0] > TARGET_S)


if __name__ == "__main__":
    sys.exit(main())
