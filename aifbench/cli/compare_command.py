"""aifbench compare"""

__lazy_modules__ = [
    "aifbench.cli.compose",
    "aifbench.cli.outcome",
    "aifbench.cli.trial_options",
    "aifbench.compare.conduct",
    "aifbench.sweep.workers",
]

from aifbench.cli import add_hydra_options, parser_for
from aifbench.cli.compose import settings_as_yaml
from aifbench.cli.outcome import print_verdicts, report_failures
from aifbench.cli.trial_options import open_trials, read_trial_request
from aifbench.compare.conduct import conduct, describe_plan, estimate
from aifbench.sweep.workers import workers

HELP = """\
keys, besides those of `aifbench run`:
  act=ACT                    the candidate; act.* keys apply to it alone
  against=[relu,swish,gelu]  the rivals; the candidate's nearest built-in joins them
  seeds=10 first_seed=0      the final runs
  tune=true                  false skips the search for a learning rate
  init=lsuv                  so that no activation wins by suiting the initial scale
  dry_run=false              true prints the plan and the time, and stops

examples:
  aifbench compare act="x*erf(softplus(x))" model=resnet20
  aifbench compare act=my_act.py:MyAct against=[relu,mish] dataset=mnist5k epochs=3 seeds=5"""


def main(arguments: list[str]) -> int:
    parser = parser_for("compare", HELP)
    add_hydra_options(parser)
    options = parser.parse_intermixed_args(arguments)
    asked = read_trial_request(options.overrides, options.config_dir)
    if options.cfg:
        print(settings_as_yaml(asked.candidate), end="")
        return 0
    with workers() as pool:
        trials = open_trials(asked, arguments, pool)
        print(*describe_plan(trials), sep="\n", flush=True)
        print(estimate(trials, asked.candidate.launcher, pool), flush=True)
        if asked.options.dry_run:
            return 0
        plan = conduct(trials, asked.candidate.launcher, pool)
    if not plan.failures:
        print_verdicts(trials[0].base.out, {trial.id for trial in trials})
    return report_failures(plan)
