"""glviewer completion"""

import argparse
import pkgutil
import re
from typing import Any

from glviewer.core.catalog.named import all_table_names
from glviewer.viewer.cli import SUBCOMMANDS

_PATH = re.compile(r"\b(FILE|IN|OUT|DIR|BEFORE|AFTER|A|B)\b")  # the metavars that stand for one
# argparse cannot say that the first word is a subcommand or else a file. So after a line of each script goes another.
_FILE_FIRST = {
    "bash": ("_shtab_glviewer_pos_0_nargs=A...", "_shtab_glviewer_pos_0_COMPGEN=_shtab_compgen_files"),
    "zsh": ("_describe 'glviewer commands' _commands", "  _files"),
    "fish": ("complete -c glviewer -f", "complete -c glviewer -n _shtab_glviewer_using -F"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=_FILE_FIRST, help="the script goes to standard output")


def run(arguments: argparse.Namespace) -> None:
    import shtab

    def described(parser: argparse.ArgumentParser, name: str) -> None:
        pkgutil.resolve_name(f"{__package__}.{name}:add_arguments")(parser)
        action: Any
        for action in parser._actions:
            if action.dest == "table":
                action.choices = all_table_names()
            elif not action.choices and _PATH.search(str(action.metavar)):
                action.complete = shtab.FILE

    root = argparse.ArgumentParser(prog="glviewer")
    subparsers: Any = root.add_subparsers(dest="subcommand")
    for name, purpose in SUBCOMMANDS.items():
        described(subparsers.add_parser(name, help=purpose), name)
    described(root, "view")
    root._actions = [action for action in root._actions if action.dest != "files"]
    script = shtab.complete(root, arguments.shell)
    script = script.replace('"(*):', '"*:')  # In zsh, shtab would complete only the first of many files.
    line, addition = _FILE_FIRST[arguments.shell]
    print(script.replace(line, f"{line}\n{addition}", 1))
