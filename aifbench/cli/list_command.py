"""aifbench list"""

from aifbench.cli import parser_for
from aifbench.spec import catalogue


def main(arguments: list[str]) -> int:
    parser_for("list", "example:\n  aifbench list").parse_args(arguments)
    for group, noun in catalogue.GROUPS.items():
        print(f"{noun}s ({group}=)")
        for name in catalogue.entries(group):
            parameters = catalogue.parameters(name) if group == "act" else {}
            defaults = "".join(f"  act.{key}={value}" for key, value in parameters.items())
            print(f"  {name:12} {catalogue.about(group, name)['summary']}{defaults}")
        print()
    return 0
