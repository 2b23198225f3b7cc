"""Writing DIR/report/."""

import base64
import dataclasses
import re
from collections.abc import Callable

import jinja2

from aifbench import __version__
from aifbench.records.files import write_atomically
from aifbench.report import comparisons, details, table2
from aifbench.report.claims import claims_table
from aifbench.report.contents import Contents
from aifbench.report.figures import figures_of_probes, figures_of_runs
from aifbench.report.table1 import Row, short_table1, summarise, table1
from aifbench.report.tables import Bold, Table, as_csv, as_latex, as_markdown, as_text, markdown_text

# Figures of an earlier report go, so that none outlives its runs. A user's own files stay.
OUR_FIGURES = re.compile(r"(fig\d\d_|curves_|sweep_|search_|learned_|forest\.|accuracy_vs_time\.)\w*\.?(png|pdf)")


def _claims_markdown(claims: Table) -> str:
    parts = ["# The claims of the AIF paper, beside what was measured\n"]
    for heading, rows in claims.groups():
        topic, _, rule = heading.partition(". ")
        parts.append(f"## {topic}\n\n{markdown_text(rule)}\n\n{as_markdown(Table(claims.headers, rows))}")
    return "\n".join(parts)


def _page(**parts: object) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("aifbench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    templates.filters["base64"] = lambda content: base64.b64encode(content).decode()
    templates.tests["bold"] = lambda cell: isinstance(cell, Bold)
    return templates.get_template("index.html").render(version=__version__, **parts)


def write_report(contents: Contents, wait_for_probes: Callable[[], None]) -> tuple[str, list[str]]:
    """Returns the tables for the terminal, and what the folder lacks."""
    folder, experiments = contents.root / "report", contents.experiments
    omissions: list[str] = []
    pictures = list(figures_of_runs(contents, omissions))
    wait_for_probes()
    contents.load_probes()
    pictures += figures_of_probes(contents)
    missing = [*contents.missing(), *omissions]
    probes = contents.probes_by_title(with_all_builtins=True)
    winners = comparisons.winners(contents.comparisons)
    results = table1(experiments, winners)
    properties, verdicts = table2.table2(probes), comparisons.verdict_table(contents.comparisons)
    claims = claims_table(experiments, contents.probes, contents.margin)
    rows = [dataclasses.asdict(row) for experiment in experiments for row in summarise(experiment)]
    headlines = [
        (
            first.experiment.title,
            comparisons.headline(each),
            [*contents.trial_notes(first.experiment)] if first.experiment.trial else [],
        )
        for each in contents.comparisons
        for first in each[:1]
    ]
    files: dict[str, str | bytes] = {
        "table1.md": as_markdown(results),
        "table1_short.md": as_markdown(short_table1(experiments, winners)),
        "table1.tex": as_latex(results),
        "table1.csv": as_csv([column.name for column in dataclasses.fields(Row)], rows),
        "table2.md": as_markdown(properties),
        "table2.tex": as_latex(properties),
        "table2.csv": as_csv(table2.CSV_COLUMNS, map(table2.csv_row, probes.values())),
        "comparisons.csv": as_csv(
            comparisons.CSV_COLUMNS, [one.as_row() for each in contents.comparisons for one in each]
        ),
        "comparisons.tex": as_latex(verdicts),
        "claims.md": _claims_markdown(claims),
        "index.html": _page(
            runs=len(contents.records),
            headlines=headlines,
            missing=missing,
            pictures=sorted(pictures, key=lambda each: each.name if each.name.startswith("fig") else "z"),
            verdicts=verdicts,
            results=results,
            properties=properties,
            claims=claims,
            growth=details.growth_table(experiments),
            settings=details.settings_table(experiments),
            hardware=details.hardware_table(contents.records),
            commands=details.commands_table(experiments),
        ),
    }
    for picture in pictures:
        files |= {f"figures/{picture.name}.png": picture.png, f"figures/{picture.name}.pdf": picture.pdf}
    for name, content in files.items():
        write_atomically(folder / name, content)
    for path in (folder / "figures").iterdir():
        if OUR_FIGURES.fullmatch(path.name) and f"figures/{path.name}" not in files:
            path.unlink()
    return "\n\n".join(as_text(table) for table in (results, verdicts) if table.rows), missing
