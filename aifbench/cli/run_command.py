"""aifbench run"""

__lazy_modules__ = [
    "aifbench.cli.compose",
    "aifbench.cli.overrides",
    "aifbench.cli.outcome",
    "aifbench.sweep.probing",
    "aifbench.sweep.sweep",
    "aifbench.sweep.workers",
]

from aifbench.cli import add_hydra_options, parser_for
from aifbench.cli.compose import make_request, settings_as_yaml
from aifbench.cli.outcome import print_table, report_failures
from aifbench.cli.overrides import read_overrides
from aifbench.sweep.probing import probe_custom
from aifbench.sweep.sweep import settle, sweep
from aifbench.sweep.workers import workers

HELP = """\
keys (`aifbench list` has the names):
  model dataset recipe experiment
  act                        a name, a formula, file.py:Name or package.module:Name
  act.eps, model.noise, ...  a parameter, for the runs that have it; act.name sets the label
  seed epochs lr batch_size train_size image_size
  init                       standard or lsuv
  device precision compile   auto, or cpu/cuda/cuda:N, fp32/bf16, true/false
  jobs launcher              runs at once; local or slurm
  data_dir out               where data sets live, and where records go (results/runs)

examples:
  aifbench run model=resnet20 act=aif
  aifbench run model=resnet20 act=aif,swish,maxout,relu seed=0,1,2
  aifbench run act="x*sigmoid(b*x); b=1" dataset=mnist5k epochs=3
  aifbench run experiment=paper seed=0 epochs=1"""


def main(arguments: list[str]) -> int:
    parser = parser_for("run", HELP)
    add_hydra_options(parser)
    options = parser.parse_intermixed_args(arguments)
    request = make_request(read_overrides(options.overrides, options.config_dir), options.config_dir)
    if options.cfg:
        print(settings_as_yaml(request), end="")
        return 0
    with workers() as pool:
        plan = sweep(settle(request.specs, request.unclaimed, request.launcher, pool), request.launcher, pool)
        for out in {spec.out for spec in plan.specs.values()}:
            probe_custom([spec.act for spec in plan.specs.values() if spec.out == out], out, pool)
    print_table(plan)
    return report_failures(plan)
