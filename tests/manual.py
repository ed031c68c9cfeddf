"""Reading the manual's pages."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent


def blocks(page):
    """The language and the text of each block of code."""
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
