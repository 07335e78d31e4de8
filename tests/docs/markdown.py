"""The manual's pages, and the examples in them."""

import re
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
README = CHECKOUT / "README.md"
PAGES = [README, *sorted((CHECKOUT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(page):
    """As (language, code), in order."""
    return FENCED.findall(page.read_text(encoding="utf-8"))


def examples(page, language):
    return [code for each, code in blocks(page) if each == language]


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))
