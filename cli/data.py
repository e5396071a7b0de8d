"""`penjing data check` and `penjing data fetch`"""

import argparse
from collections import defaultdict
from pathlib import Path
from typing import Any

from penjing.runtime.banks import read_bank
from penjing.runtime.banks.audit import CAUSES, Losses, audit
from penjing.runtime.banks.fetch import GITHUB, SETS, fetch

from .options import add_bank_flags, columns
from .output import one_line, print_json


def add_commands(commands: Any) -> None:
    actions = commands.add_parser("data", help="check a bank, or download a public one").add_subparsers(
        required=True, metavar="ACTION"
    )
    parser = actions.add_parser(
        "check", help="list unusable rows, equations that miss their answers, and near-duplicates"
    )
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--json", action="store_true", help="print one JSON object a finding, then the totals")
    add_bank_flags(parser)
    parser.set_defaults(run=_check)
    parser = actions.add_parser("fetch", help="download public data sets from pinned commits, and check them")
    parser.add_argument("names", nargs="+", choices=SETS, metavar="NAME", help=", ".join(SETS))
    parser.add_argument("--out", type=Path, default=Path("data"), metavar="DIR", help="default: data")
    parser.add_argument("--mirror", default=GITHUB, metavar="URL", help="a host with the same paths as " + GITHUB)
    parser.set_defaults(run=_fetch)


def _check(options: argparse.Namespace) -> None:
    rows, places, losses = 0, defaultdict[str, set[str]](set), Losses()
    for finding in audit(read_bank(options.file, columns(options), options.encoding), losses):
        if finding is None:
            rows += 1
            continue
        places[finding.kind].add(finding.place)
        if options.json:
            print_json(finding._asdict())
        else:
            print(one_line(": ".join(finding)))
    unusable, faulty, repeated = (
        len(places["unusable"]),
        len(places["fault"] - places["unusable"]),
        len(places["near-duplicate"]),
    )
    _print_losses(losses, options.json)
    if options.json:
        print_json({"rows": rows, "unusable": unusable, "with_faults": faulty, "near_duplicates": repeated})
    else:
        print(f"{rows} rows: {unusable} unusable, {faulty} more with faults, {repeated} near-duplicates")


def _print_losses(losses: Losses, as_json: bool) -> None:
    dropped, searched = ({c: counts[c] for c in CAUSES if counts[c]} for counts in (losses.dropped, losses.searched))
    if as_json:
        return print_json({"dropped": dropped, "needs_search": searched})
    for title, counts in (("dropped by training", dropped), ("learned only if a search finds a tree", searched)):
        for cause, count in counts.items():
            print(f"{count} {title}: {CAUSES[cause]}")


def _fetch(options: argparse.Namespace) -> None:
    for name in options.names:
        print(*fetch(name, options.out, options.mirror), sep="\n")
