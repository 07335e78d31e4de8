"""Redraw the manual's picture of a delay map: `python -m benchmarks.delay_picture`. It needs Chromium."""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

import netcartography as nc
from benchmarks.delay_scenes import queueing
from netcartography.simulation.abilene import abilene

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "images" / "delays.png"


def main() -> None:
    topology = abilene()
    scene = queueing(topology, 288, seed=1).slowed(topology.labels.index("Denver->Kansas City"), slice(170, 205), 14)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1300, "height": 1150})
        page.set_content(nc.map_delays(scene.probes(scene.sample(0.1)), topology).report)
        for chart in (".delay-heat image", ".path-chart .main-svg"):
            page.wait_for_selector(chart)
        page.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
