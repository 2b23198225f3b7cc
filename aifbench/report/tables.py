"""One table in each format. Whatever a cell holds stays text."""

__lazy_modules__ = ["pylatexenc.latexencode"]

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from pylatexenc.latexencode import unicode_to_latex
from tabulate import tabulate

# Signs for which pylatexenc has no command that works without a package.
LATEX_SIGNS = {
    "⁰": "$^0$",
    "¹": "$^1$",
    "²": "$^2$",
    "³": "$^3$",
    "⁴": "$^4$",
    "′": "$'$",
    "−": "$-$",
    '"': "''",
    "|": "$|$",
}


class Bold(str):
    """A cell that a statistical test supports."""


@dataclass
class Table:
    headers: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)
    # Rows that start a group carry its heading, by row number.
    headings: dict[int, str] = field(default_factory=dict)

    def groups(self) -> list[tuple[str, list[list[str]]]]:
        starts = sorted({0, *self.headings})
        return [(self.headings.get(a, ""), self.rows[a:b]) for a, b in zip(starts, [*starts[1:], None], strict=True)]

    def without_empty_columns(self) -> "Table":
        kept = [at for at in range(len(self.headers)) if any(row[at] for row in self.rows)]
        rows = [[row[at] for at in kept] for row in self.rows]
        return Table([self.headers[at] for at in kept], rows, self.notes, self.headings)


def as_text(table: Table) -> str:
    parts = [
        "\n".join([heading, tabulate(rows, table.headers, disable_numparse=True)]).strip("\n")
        for heading, rows in table.groups()
    ]
    return "\n\n".join([*parts, "\n".join(table.notes)]).rstrip()


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", " ".join(text.split()))


def as_markdown(table: Table) -> str:
    def cell(text: str) -> str:
        return f"**{markdown_text(text)}**" if isinstance(text, Bold) else markdown_text(text)

    first = ["Experiment"] if table.headings else []
    rows = [[*([table.headings.get(at, "")] if first else []), *row] for at, row in enumerate(table.rows)]
    body = tabulate([list(map(cell, row)) for row in rows], [*first, *table.headers], "github", disable_numparse=True)
    return "\n\n".join([body, *map(markdown_text, table.notes)]) + "\n"


def latex_text(text: str) -> str:
    def piece(part: str) -> str:
        if part in LATEX_SIGNS:
            return LATEX_SIGNS[part]
        # Cyrillic would need a font encoding that the user's document may lack.
        part = re.sub("[\u0400-\u052f]", lambda letter: f"<U+{ord(letter[0]):04X}>", part)
        return unicode_to_latex(part, unknown_char_policy="unihex", unknown_char_warning=False)

    return "".join(map(piece, re.split(f"([{''.join(LATEX_SIGNS)}])", " ".join(text.split()))))


def as_latex(table: Table) -> str:
    """A tabular for \\input. Its notes are comments, for the user's caption."""

    def line(row: Iterable[str]) -> str:
        cells = [f"\\textbf{{{latex_text(cell)}}}" if isinstance(cell, Bold) else latex_text(cell) for cell in row]
        # The braces keep a leading [ or * from being read as an option of the line break before.
        return re.sub(r"^(?=[\[*])", "{}", " & ".join(cells)) + r" \\"

    columns = len(table.headers)
    lines = ["% Needs \\usepackage{booktabs}.", *(f"% {latex_text(note)}" for note in table.notes)]
    lines += [f"\\begin{{tabular}}{{l{'r' * (columns - 1)}}}", r"\toprule", line(table.headers)]
    for heading, rows in table.groups():
        lines += [r"\midrule"]
        lines += [f"\\multicolumn{{{columns}}}{{l}}{{\\textit{{{latex_text(heading)}}}}} \\\\"] if heading else []
        lines += map(line, rows)
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def as_csv(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    def cell(value: object) -> object:
        if isinstance(value, str) and len(value) > 1 and value.startswith(("=", "+", "-", "@", "\t", "\r")):
            return f"'{value}"  # a spreadsheet would run it
        return f"{value:.10g}" if isinstance(value, float) else value

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([cell(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


def percent(fraction: float | None) -> str:
    return "" if fraction is None else f"{100 * fraction:.2f}"


def points(fraction: float) -> str:
    return f"{100 * fraction:+.2f}".replace("-", "−")
