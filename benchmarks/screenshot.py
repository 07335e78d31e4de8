"""Redraw the README's picture of the demo's report: `python -m benchmarks.screenshot`. It needs Chromium."""

import shutil
from pathlib import Path

from playwright.sync_api import Locator, sync_playwright

from netcartography.pipeline.demo import run_demo

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "images" / "report.png"
ROWS_IN_SIGHT = 5


def main() -> None:
    report = run_demo().analysis.report
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 860}, device_scale_factor=1.25)
        page.set_content(report)

        def choose(row: Locator) -> int:
            row.dispatch_event("click")
            return page.locator(".link.lit").count()

        page.wait_for_selector(".incident")
        choose(max(page.locator(".incident").all()[:ROWS_IN_SIGHT], key=choose))  # the one with the longest path
        page.wait_for_selector(".evidence figure:last-child .main-svg")
        page.screenshot(path=PICTURE)
    print(f"Wrote {PICTURE} ({PICTURE.stat().st_size / 1000:.0f} kB)")


if __name__ == "__main__":
    main()
