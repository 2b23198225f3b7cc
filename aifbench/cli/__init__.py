"""The `aifbench` command. Each subcommand is one module, imported only when it is called."""

import argparse
import importlib
import signal
import sys
from collections.abc import Callable
from io import TextIOWrapper
from pathlib import Path
from typing import cast

from aifbench import __version__
from aifbench.spec.errors import BadInput, WorkerError, one_line, unknown

COMMANDS = {
    "run": "train one run, a sweep or an experiment; skips what is done and resumes the rest",
    "compare": "give an activation a fair trial against rivals, and a verdict",
    "inspect": "an activation's properties, numerical health and cost, without training",
    "report": "figures, tables and index.html from the records in a folder",
    "status": "which runs are done, running, interrupted, diverged or failed",
    "list": "the models, activations, data sets, recipes and experiments",
    "data": "fetch and verify a data set, and any weights, ahead of time",
}
EXAMPLES = """\
examples:
  aifbench run model=resnet20 act=aif,swish,maxout,relu seed=0,1,2
  aifbench run experiment=demo && aifbench report
  aifbench compare act="x*erf(softplus(x))" dataset=mnist5k
  aifbench inspect aif

exit status: 0 done, 1 a run failed, 2 bad input, 130 interrupted"""


def parser_for(command: str, examples: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        f"aifbench {command}",
        description=COMMANDS[command],
        epilog=examples,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )


def add_hydra_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="a comma, range(5) or glob(*) sweeps")
    parser.add_argument("-m", "--multirun", action="store_true", help="accepted, and not needed")
    parser.add_argument("-c", "--cfg", choices=["job"], help="print the settings and train nothing")
    parser.add_argument("--resolve", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("-cd", "--config-dir", type=Path, help="a folder with your own act/ or experiment/ YAML")


def _dispatch(arguments: list[str]) -> int:
    if arguments and not arguments[0].startswith("-"):
        if arguments[0] not in COMMANDS:
            raise unknown("command", arguments[0], COMMANDS)
        command: Callable[[list[str]], int] = importlib.import_module(f"{__name__}.{arguments[0]}_command").main
        return command(arguments[1:])
    listing = "\n".join(f"  {name:8} {summary}" for name, summary in COMMANDS.items())
    parser = argparse.ArgumentParser(
        "aifbench",
        usage="aifbench COMMAND [--help] ...",
        description=f"Is this activation function really better, and at what cost?\n\ncommands:\n{listing}",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"aifbench {__version__}")
    parser.parse_args(arguments)
    parser.print_help(sys.stderr)
    return 2


def main(arguments: list[str] | None = None) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")  # not every locale has ± and −
    try:
        return _dispatch(sys.argv[1:] if arguments is None else arguments)
    except BadInput as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except (WorkerError, OSError) as error:
        print(f"error: {one_line(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("interrupted; the same command carries on from here", file=sys.stderr)
        return 130
