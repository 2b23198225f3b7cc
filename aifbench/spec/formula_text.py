"""A formula as it was typed or pasted, turned into Python's syntax without losing track of positions."""

import re
import unicodedata
from dataclasses import dataclass

from aifbench.spec.errors import BadInput

MAX_LENGTH = 1000
SYMBOLS = {
    **dict.fromkeys("−–‐‑", "-"),
    **dict.fromkeys("×·⋅∗∙", "*"),
    **{
        "^": "**",
        "÷": "/",
        "∕": "/",
        "≥": ">=",
        "≤": "<=",
        "≠": "!=",
        "π": "pi",
        "\n": " ",
        "\t": " ",
        "\r": " ",
    },
}
SUPERSCRIPTS = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-", strict=True))
HEADING = re.compile(r"\s*(\w+\s*\(\s*x\s*\)|y)\s*=(?!=)\s*|\s*")


@dataclass(frozen=True)
class FormulaText:
    typed: str
    python: str
    origins: tuple[int, ...]  # for each character of `python`, its position in `typed`

    def __getitem__(self, part: slice) -> "FormulaText":
        return FormulaText(self.typed, self.python[part], self.origins[part])

    def error(self, position: int, cause: str) -> BadInput:
        """Points at a character of `python`, as the user typed it."""
        at = self.origins[position] if position < len(self.origins) else len(self.typed.rstrip())
        before, after = self.typed[max(0, at - 40) : at], self.typed[at : at + 40]
        return BadInput(f"formula, character {at + 1}: {cause}\n  {before}▶{after}")


def read_text(typed: str) -> FormulaText:
    """`typed` without its leading `f(x) =`, and with the symbols of print replaced."""
    if len(typed) > MAX_LENGTH:
        raise BadInput(f"this formula has {len(typed):,} characters, over the limit of 1,000; use file.py:Name")
    pieces = []
    for position, character in enumerate(typed):
        if character in SUPERSCRIPTS:
            continues = position > 0 and typed[position - 1] in SUPERSCRIPTS
            pieces.append(("" if continues else "**") + SUPERSCRIPTS[character])
        else:  # NFKC turns the italic letters and odd spaces of a PDF into plain ones
            plain = unicodedata.normalize("NFKC", character)
            pieces.append(SYMBOLS.get(plain, plain))
    origins = tuple(position for position, piece in enumerate(pieces) for _ in piece)
    text = FormulaText(typed, "".join(pieces), origins)
    heading = HEADING.match(text.python)
    assert heading is not None
    return text[heading.end() :]
