"""From the arguments of `compare` to its trials."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from aifbench.cli.compose import Request, make_request
from aifbench.cli.experiments import check_size
from aifbench.cli.overrides import read_overrides, read_values, split_argument
from aifbench.compare.search import SEARCH_SEED
from aifbench.compare.trial import OpenTrial, Rules
from aifbench.records.probes import Probe
from aifbench.spec.activation import act_spec
from aifbench.spec.errors import BadInput
from aifbench.spec.ids import act_id, setting_id
from aifbench.spec.settings import ActSpec, Frozen, validated
from aifbench.sweep.probing import PROBE, probe_custom
from aifbench.sweep.sweep import settle
from aifbench.sweep.workers import Workers


class TrialOptions(Frozen):
    against: str = "relu,swish,gelu"
    seeds: Annotated[int, Field(ge=2)] = 10
    first_seed: Annotated[int, Field(ge=0)] = 0
    tune: bool = True
    dry_run: bool = False

    @property
    def final_seeds(self) -> range:
        return range(self.first_seed, self.first_seed + self.seeds)


@dataclass(frozen=True)
class TrialRequest:
    options: TrialOptions
    candidate: Request  # one spec for each setting
    rivals: list[ActSpec]


def read_trial_request(arguments: list[str], config_dir: Path | None) -> TrialRequest:
    texts = dict(map(split_argument, arguments))
    options = validated(TrialOptions, {key: texts.pop(key) for key in TrialOptions.model_fields if key in texts})
    if "act" not in texts:
        raise BadInput('compare needs a candidate, as in: aifbench compare act="x*erf(softplus(x))"')
    if "seed" in texts:
        raise BadInput("compare takes seeds=N and first_seed=N, not seed=")
    typed = read_overrides(["init=lsuv", "seed=0", *map("=".join, texts.items())], config_dir)
    candidate = make_request(typed, config_dir, other_keys=TrialOptions.model_fields)
    if len({(spec.act.model_dump_json(), spec.out) for spec in candidate.specs}) > 1:
        raise BadInput("compare tries one candidate, in one folder; name its rivals with against=[...]")
    rivals = make_request({"act": read_values("act", options.against, config_dir)}, config_dir).specs
    check_size(
        [
            {
                "runs": [None] * min(options.seeds + 7, 10**5),
                "acts": [None, *rivals],
                "settings": candidate.specs,
            }
        ]
    )
    if SEARCH_SEED in options.final_seeds:
        raise BadInput(f"seed {SEARCH_SEED} belongs to the search; choose another first_seed")
    return TrialRequest(options, candidate, [spec.act for spec in rivals])


def open_trials(asked: TrialRequest, arguments: list[str], pool: Workers) -> list[OpenTrial]:
    """Check everything, inspect the candidate, and let its nearest built-in join the rivals."""
    request, launcher = asked.candidate, asked.candidate.launcher
    bases = settle(request.specs, request.unclaimed, launcher, pool)
    candidate, out = bases[0].act, bases[0].out
    rivals = [spec.act for spec in settle([bases[0].but(act=act) for act in asked.rivals], (), launcher, pool)]
    found: Probe = pool.ask(PROBE, candidate, out)
    nearest, same_as = found.properties.nearest, found.properties.same_as
    if same_as:
        print(f"{candidate.name} is the same function as {same_as}")
    elif nearest:
        print(f"the nearest built-in is {nearest}, at most {found.properties.nearest_gap:.3g} away on [-8, 8]")
        rivals.append(act_spec(nearest))
    for fault in found.health["fp32"]:
        print(f"in fp32, the {fault.of} {fault.kind} from x = {fault.x:.4g}")
    distinct = {act_id(act): act for act in rivals if act_id(act) != act_id(candidate)}
    if not distinct:
        raise BadInput(f"{candidate.name} has no rival but itself; name one with against=[...]")
    probe_custom(distinct.values(), out, pool)
    command = shlex.join(["aifbench", "compare", *arguments])
    rules = Rules([candidate, *distinct.values()], asked.options.final_seeds, asked.options.tune, same_as, command)
    return [OpenTrial(base, rules) for base in {setting_id(base): base for base in bases}.values()]
