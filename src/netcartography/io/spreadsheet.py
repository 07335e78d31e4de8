"""Keeping names as text: a spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""

import re

_FORMULA = r"'*[=+\-@\t\r]"


def protect(text: str) -> str:
    return f"'{text}" if re.match(_FORMULA, text) else text


def unprotect(text: str) -> str:
    return text[1:] if re.match(f"'{_FORMULA}", text) else text
