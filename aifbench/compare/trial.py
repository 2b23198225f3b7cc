"""One candidate against its rivals in one setting: the runs that it needs next, and its plan on disk."""

from collections.abc import Sequence
from dataclasses import dataclass

from aifbench.compare.search import MOST_GROWTHS, SEARCH_SEED, best_step, grown, rate_at
from aifbench.records.folder import folders_by_id, read_record
from aifbench.records.trials import Arm, SearchRun, Trial, write_trial
from aifbench.spec.errors import BadInput
from aifbench.spec.ids import act_id, digest, identify, setting_id
from aifbench.spec.settings import ActSpec, RunSpec
from aifbench.sweep.plan import make_plan


@dataclass(frozen=True)
class Rules:
    """What all the trials of one command share."""

    acts: Sequence[ActSpec]  # the candidate first
    seeds: range
    tune: bool
    same_as: str | None
    command: str


class OpenTrial:
    def __init__(self, base: RunSpec, rules: Rules) -> None:
        self.base, self.rules = base, rules
        self.id = digest(setting_id(base), [act_id(act) for act in rules.acts], list(rules.seeds), rules.tune)
        self.grid, self.growths = range(-1, 2) if rules.tune else range(0), 0
        # Each activation's place on the grid, once the search has ended.
        self.best: list[int | None] | None = None if rules.tune else [0] * len(rules.acts)

    def spec(self, act: ActSpec, step: int, seed: int) -> RunSpec:
        recipe = self.base.recipe.model_copy(update={"lr": rate_at(self.base.recipe.lr, step)})
        return self.base.but(act=act, recipe=recipe, seed=seed)

    def search_specs(self) -> list[RunSpec]:
        return [self.spec(act, step, SEARCH_SEED) for step in self.grid for act in self.rules.acts]

    def final_specs(self) -> list[RunSpec]:
        chosen = zip(self.rules.acts, self.best or [], strict=False)
        return [self.spec(act, step, seed) for act, step in chosen if step is not None for seed in self.rules.seeds]

    def _judge_search(self) -> None:
        """With the grid's runs finished: widen it, or end the search."""
        folders = folders_by_id(self.base.out)
        best = [
            best_step(
                {step: read_record(folders[identify(self.spec(act, step, SEARCH_SEED)).run_id]) for step in self.grid}
            )
            for act in self.rules.acts
        ]
        wider = grown(self.grid, best)
        if wider == self.grid or self.growths == MOST_GROWTHS:
            self.best = best
        else:
            self.grid, self.growths = wider, self.growths + 1

    def judge_finished_rounds(self) -> None:
        while self.best is None:
            plan = make_plan(self.search_specs())
            for damage in plan.failures.values():
                raise BadInput(damage)
            if plan.pending:
                return
            self._judge_search()

    def _arm(self, act: ActSpec, step: int | None) -> Arm:
        search = [self.spec(act, each, SEARCH_SEED) for each in self.grid]
        arm = Arm(
            act=act.name,
            act_id=act_id(act),
            search=[SearchRun(lr=spec.recipe.lr, run_id=identify(spec).run_id) for spec in search],
        )
        if step is not None:
            arm.lr = rate_at(self.base.recipe.lr, step)
            arm.on_edge = bool(self.grid) and step in (self.grid[0], self.grid[-1])
            arm.final = [identify(self.spec(act, step, seed)).run_id for seed in self.rules.seeds]
        return arm

    def save(self) -> None:
        steps = self.best or [None] * len(self.rules.acts)
        trial = Trial(
            trial_id=self.id,
            command=self.rules.command,
            model=self.base.model.kind,
            dataset=self.base.dataset.name,
            arms=list(map(self._arm, self.rules.acts, steps)),
            same_as=self.rules.same_as,
        )
        write_trial(self.base.out, trial)
