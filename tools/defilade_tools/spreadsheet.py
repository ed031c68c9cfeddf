"""Users' text as cells that a spreadsheet reads rightly and leaves alone."""

import re

from defilade.maps.files import printable

CSV_ENCODING = "utf-8-sig"  # without the byte-order mark, Excel garbles every letter outside ASCII
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_FORMULA = r"[\s=+\-@'#＝＋－＠].*"
_NUMBER_OR_DATE = rf"(?=.*\d)[\d\We]*(({_MONTH}|[ap]m?|t)[\d\W]*)?"
_NOT_READ_AS_TEXT = re.compile(f"{_FORMULA}|{_NUMBER_OR_DATE}|true|false", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def one_line(text: str) -> str:
    """With control characters spelled out."""
    return _CONTROL.sub(lambda match: printable(match[0]), text)


def as_text(text: str) -> str:
    """One line, behind an apostrophe if a spreadsheet would take it for a formula, a number or a date."""
    line = one_line(text)
    return f"'{line}" if _NOT_READ_AS_TEXT.fullmatch(line) else line
