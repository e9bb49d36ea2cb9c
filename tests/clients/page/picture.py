"""picture.py BUILD FILE.png: traces a GPT-2 that runs out of memory, and saves the top of its page."""

import os
import pathlib
import subprocess
import sys
import tempfile

from browser import Tab, chromium
from pytorch import PROGRAMS, pytorch_variables

WIDTH = 1280
DEVICE_BYTES = 16 << 30


def main(build, picture):
    command = pathlib.Path(build, "gputrace").resolve()
    variables = pytorch_variables()
    if not variables:
        sys.exit("this needs PyTorch, which 'make test-all' installs")
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        trace, page = f"{folder}/train.gtrace", f"{folder}/page.html"
        # Both run beside the program, so that the paths on the page come out short.
        ran = subprocess.run(
            [command, "run", "-o", trace, "--", "python3", "train.py"],
            cwd=PROGRAMS,
            env={**os.environ, **variables, "SIM_DEVICE_BYTES": str(DEVICE_BYTES)},
            capture_output=True,
            text=True,
            check=False,
        )
        if "OutOfMemoryError" not in ran.stderr:
            sys.exit(f"train.py did not run out of memory:\n{ran.stderr}")
        subprocess.run([command, "report", "-o", page, trace], cwd=PROGRAMS, check=True)
        tab = Tab(browser, page, viewport={"width": WIDTH, "height": 1400})
        height = tab.page.locator("#sites").bounding_box()["y"]
        png = tab.page.screenshot(
            clip={"x": 0, "y": 0, "width": WIDTH, "height": height}
        )
    subprocess.run(
        ["pngquant", "--nofs", "--strip", "--force", "--output", picture, "-"],
        input=png,
        check=True,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
