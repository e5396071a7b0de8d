"""`penjing check`"""

import argparse
import sys
from typing import Any

from penjing.runtime import check_answer, check_working
from penjing.runtime.marking.working import MAX_CHARACTERS

from .output import print_figures, print_json


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("check", help="mark a pupil's answer or written steps against a key, with no model")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("given", nargs="?", metavar="GIVEN", help="the answer; put -- before one that starts with -")
    source.add_argument("--working", metavar="FILE", help="the steps in UTF-8, one a line; - is standard input")
    parser.add_argument("--key", required=True, help="the right answer")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=_check)


def _check(options: argparse.Namespace) -> None:
    if options.working is None:
        fields = check_answer(options.given, options.key).to_dict()
    else:
        fields = check_working(_read(options.working), options.key).to_dict()
    if options.json:
        return print_json(fields)
    print_figures({name: value for name, value in fields.items() if value is not None})


def _read(name: str) -> str:
    limit = 4 * MAX_CHARACTERS + 3  # bytes
    if name == "-":
        data = sys.stdin.buffer.read(limit + 1)
    else:
        with open(name, "rb") as file:
            data = file.read(limit + 1)
    if len(data) > limit:
        raise ValueError(f"the working is over the limit of {MAX_CHARACTERS} characters")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError("the working is not in UTF-8") from None
