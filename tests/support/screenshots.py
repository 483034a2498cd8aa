"""Pictures of the dashboard, with the demo's data, in a database that is thrown away."""

import re
import sys
import tempfile
from itertools import product
from pathlib import Path
from urllib.parse import urlencode

from reticent.cli import demo
from reticent.dashboard.sections import SECTIONS
from reticent.db import private
from tests.support import ROOT, browser, interfaces

ROOM = "/ui/room?" + urlencode({"as": demo.VIEWER, "chat": "owners", "q": demo.QUESTION})
WIDTHS = {"desktop": 1280, "phone": 390}


def draw(page, folder, paths):
    folder.mkdir(parents=True, exist_ok=True)
    for path, (device, width), scheme in product(paths, WIDTHS.items(), ("light", "dark")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        page.goto(path)
        name = re.sub(r"\W+", "-", path.removeprefix("/ui/"))[:40]
        page.screenshot(path=folder / f"{name}-{device}-{scheme}.png", full_page=True)


def main(folder=None, *paths):
    with tempfile.TemporaryDirectory() as home:
        start = [*interfaces.RETICENT, "start", "--demo", "--port", "0"]
        try:
            with (
                interfaces.running(start, "Ctrl-C", RETICENT_HOME=home, RETICENT_DATABASE_URL="") as server,
                browser.chromium() as chromium,
            ):
                page = chromium.new_page(base_url=server.address, viewport={"width": 1280, "height": 800})
                page.goto(re.search(r"/ui/sign-in\S+", server.log.read_text())[0])
                if folder is None:
                    page.goto(ROOM)
                    page.screenshot(path=ROOT / "docs/dashboard.png")
                else:
                    draw(
                        page, Path(folder), paths or [ROOM, *(section.path for section in SECTIONS.values())]
                    )
        finally:
            private.stop(Path(home))


if __name__ == "__main__":
    main(*sys.argv[1:])
