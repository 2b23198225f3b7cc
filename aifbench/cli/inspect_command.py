"""aifbench inspect"""

__lazy_modules__ = [
    "aifbench.activations.check",
    "aifbench.cli.overrides",
    "aifbench.probes.measure",
    "aifbench.records.files",
    "aifbench.records.probes",
    "aifbench.report.describe",
    "aifbench.report.function_figures",
    "aifbench.report.table2",
    "aifbench.spec.activation",
]

import json
import re
from collections.abc import Iterator
from pathlib import Path

from aifbench.activations.check import settle_activations
from aifbench.cli import parser_for
from aifbench.cli.overrides import read_overrides
from aifbench.probes.measure import probe
from aifbench.records.files import write_atomically
from aifbench.records.probes import Probe, probe_path
from aifbench.report.describe import act_title
from aifbench.report.function_figures import inspect_figure
from aifbench.report.table2 import described
from aifbench.spec.activation import act_spec
from aifbench.spec.errors import BadInput

HELP = """\
examples:
  aifbench inspect aif
  aifbench inspect aif act.a=-0.1
  aifbench inspect "x*erf(softplus(x))" --json
  aifbench inspect my_act.py:MyAct"""


def _lines(found: Probe) -> Iterator[tuple[str, str]]:
    yield from ((heading, text) for heading, text in described(found.properties).items() if text != "–")
    if found.properties.same_as:
        yield "Same function as", found.properties.same_as
    for precision, faults in found.health.items():
        listed = [f"the {fault.of} {fault.kind} from x = {fault.x:.4g}" for fault in faults]
        yield f"In {precision}", "; ".join(listed) or "value and gradient are finite"
    cost = found.cost
    yield "Forward", f"{cost.forward:.2f} ms against ReLU's {cost.relu_forward:.2f}"
    yield "Backward", f"{cost.backward:.2f} ms against ReLU's {cost.relu_backward:.2f}"
    yield "Cost", f"{cost.against_relu:.1f}× ReLU, uncompiled, on {cost.values:,} fp32 values"


def main(arguments: list[str]) -> int:
    parser = parser_for("inspect", HELP)
    parser.add_argument("act", metavar="ACT", help="a name, a formula, file.py:Name or package.module:Name")
    parser.add_argument("params", nargs="*", metavar="act.KEY=VALUE")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--out", type=Path, default=Path("results/runs"), help="the probe and plot go in OUT/probes/")
    # With a space before it, argparse does not take -x*x for an option.
    options = parser.parse_intermixed_args([f" {each}" if re.match(r"-[^-]*x", each) else each for each in arguments])
    params = {key.removeprefix("act."): values for key, values in read_overrides(options.params, None).items()}
    if any(len(values) > 1 for values in params.values()):
        raise BadInput("inspect takes one value for each parameter")
    given = {key: values[0] for key, values in params.items()}
    name = given.pop("name", None)
    act = act_spec(options.act.removeprefix("act="), given, name and str(name))
    (act,) = settle_activations([act], set(given) if act.kind == "code" else set())
    found = probe(act, options.out)
    plot = probe_path(options.out, found.act_id).with_suffix(".png")
    write_atomically(plot, inspect_figure(found, act_title(act)).png)
    if options.json:
        content = json.loads(found.model_dump_json(include={"act", "act_id", "properties", "health", "cost"}))
        print(json.dumps(content.pop("properties") | content | {"plot": str(plot)}, indent=1, ensure_ascii=False))
    else:
        print(
            act_title(act),
            *(f"  {heading:17} {text}" for heading, text in [*_lines(found), ("Plot", plot)]),
            sep="\n",
        )
    return 0
