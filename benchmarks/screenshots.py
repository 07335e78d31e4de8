"""Redraw the manual's pictures of the reports: `python -m benchmarks.screenshots`. It needs Chromium."""

import shutil

from playwright.sync_api import Browser, Locator, sync_playwright

import netcartography as nc
from benchmarks.delay_scenes import queueing
from benchmarks.settings import picture
from netcartography.pipeline.demo import run_demo
from netcartography.simulation.abilene import abilene

ROWS_IN_SIGHT = 5


def demo_report(browser: Browser) -> None:
    page = browser.new_page(viewport={"width": 1440, "height": 860}, device_scale_factor=1.25)
    page.set_content(run_demo().analysis.report)

    def choose(row: Locator) -> int:
        row.dispatch_event("click")
        return page.locator(".link.lit").count()

    page.wait_for_selector(".incident")
    choose(max(page.locator(".incident").all()[:ROWS_IN_SIGHT], key=choose))  # the one with the longest path
    page.wait_for_selector(".evidence figure:last-child .main-svg")
    page.screenshot(path=picture("report.png"))


def delay_map(browser: Browser) -> None:
    topology = abilene()
    scene = queueing(topology, 288, seed=1).slowed(topology.labels.index("Denver->Kansas City"), slice(170, 205), 14)
    page = browser.new_page(viewport={"width": 1300, "height": 1150})
    page.set_content(nc.map_delays(scene.probes(scene.sample(0.1)), topology).report)
    for chart in (".delay-heat image", ".path-chart .main-svg"):
        page.wait_for_selector(chart)
    page.screenshot(path=picture("delays.png"))


if __name__ == "__main__":
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        demo_report(chromium)
        delay_map(chromium)
