"""Which figures a folder gets."""

import itertools
from collections.abc import Iterator

from aifbench.records.schema import FINISHED
from aifbench.report.contents import Contents
from aifbench.report.function_figures import function_figures
from aifbench.report.result_figures import accuracy_against_time, forest, search_figure, sweep_figures
from aifbench.report.style import Picture, Styles
from aifbench.report.subjects import SURVEYED, always_probed, builtin_id
from aifbench.report.timing import timing_conditions
from aifbench.report.training_figures import accuracy_curves, learned_figures
from aifbench.spec.ids import act_id

# A large sweep has hundreds of settings, and nobody reads a figure for each. The tables have them all.
MOST_OF_A_KIND = 12


def _styles(contents: Contents) -> Styles:
    trained = sorted({record.result.act_id for record in contents.records})
    return Styles([*trained, *map(builtin_id, SURVEYED), *map(act_id, reversed(always_probed()))])


def figures_of_probes(contents: Contents) -> Iterator[Picture]:
    return function_figures(contents.probes, contents.probes_by_title(with_all_builtins=False), _styles(contents))


def figures_of_runs(contents: Contents, omissions: list[str]) -> Iterator[Picture]:
    """Whatever is left out for its number is named in `omissions`."""

    def limited[T](kind: str, items: Iterator[T]) -> list[T]:
        kept = list(itertools.islice(items, MOST_OF_A_KIND + 1))
        if len(kept) > MOST_OF_A_KIND:
            omissions.append(
                f"Only the first {MOST_OF_A_KIND} {kind} are drawn; report on a smaller folder for the rest."
            )
        return kept[:MOST_OF_A_KIND]

    styles = _styles(contents)
    experiments = [each for each in contents.experiments if any(entry.done for entry in each.entries)]
    # The paper's come first, then one of each other subject, then the rest.
    firsts = {each.subject: each for each in sorted(experiments, key=lambda each: (each.is_papers, not each.trial))}
    ranked = sorted(experiments, key=lambda each: (not each.is_papers, each is not firsts[each.subject]))
    shown = limited("experiments", iter(ranked))
    keys = {each.key for each in shown}
    for experiment in shown:
        yield accuracy_curves(experiment, styles, experiment is firsts[experiment.subject])
    if compared := [each for each in contents.comparisons if each[0].experiment.key in keys]:
        yield forest(compared, styles)
    if timed := [each for each in shown if timing_conditions(each)]:
        yield accuracy_against_time(timed, styles)
    yield from limited("sweeps", sweep_figures(contents.experiments, styles))
    yield from limited("learned activations", (figure for each in shown for figure in learned_figures(each)))
    finished = {record.result.run_id: record for record in contents.records if record.result.status in FINISHED}
    titles = {key: entry.title for key, entry in contents.entries.items()}
    searches = (search_figure(trial, finished, titles, styles) for trial in contents.trials)
    yield from limited("searches", filter(None, searches))
