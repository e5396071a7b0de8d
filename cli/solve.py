"""`penjing solve`"""

import argparse
import io
import sys
from itertools import chain, islice
from pathlib import Path
from typing import Any

from tqdm import tqdm

from penjing.runtime import Solution
from penjing.runtime.banks import Row, read_bank
from penjing.runtime.judging.reasons import LANGUAGES, Reason
from penjing.runtime.solution import refusal

from .options import add_bank_flags, add_fallback_flag, add_solver_flags, columns, load_solver
from .output import one_line, print_cells, print_json

_CHUNK = 256


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("solve", help="solve a problem, a bank, or problems typed one after another")
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "text", nargs="?", metavar="TEXT", help="with neither this nor --input, each line of standard input is one"
    )
    source.add_argument("--input", type=Path, metavar="FILE", help="a bank; each row gets one result, in order")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    parser.add_argument("--key", help="a known answer to TEXT: show only working that reaches it")
    parser.add_argument("--combined", action="store_true", help="write the working as one expression")
    parser.add_argument("--latex", action="store_true", help="write the working in LaTeX")
    parser.add_argument("--relations", action="store_true", help="name the relation behind each step")
    parser.add_argument("--sentences", action="store_true", help="with --input, add a column for the closing sentence")
    parser.add_argument("--language", choices=LANGUAGES, default="en", help="of reasons (default: en)")
    add_fallback_flag(parser)
    add_solver_flags(parser)
    add_bank_flags(parser)
    parser.set_defaults(run=_solve)


def _solve(options: argparse.Namespace) -> None:
    if options.key is not None and options.text is None:
        raise ValueError("--key goes with one TEXT")
    if options.input and options.relations and not options.json:
        raise ValueError("with --input, --relations needs --json")
    if options.input:
        return _solve_bank(options)
    solver = load_solver(options)
    if options.text is not None:
        return _print(solver.solve(options.text, key=options.key), options)
    prompt = "> " * sys.stdin.isatty()
    print("Type a problem on one line. Ctrl-D ends.\n" * bool(prompt) + prompt, end="", file=sys.stderr, flush=True)
    if not prompt and isinstance(sys.stdin, io.TextIOWrapper):
        try:
            sys.stdin.reconfigure(encoding=options.encoding or "utf-8-sig", errors="replace")
        except LookupError as error:
            raise ValueError(str(error)) from None
    for line in sys.stdin:
        if line.strip():
            _print(refusal(Reason("bad_encoding")) if "\ufffd" in line else solver.solve(line.rstrip("\r\n")), options)
            print("\n" * (not options.json), end="", flush=True)
        print(prompt, end="", file=sys.stderr, flush=True)


def _solve_bank(options: argparse.Namespace) -> None:
    rows = read_bank(options.input, columns(options), options.encoding, labels=False)
    rows = chain(list(islice(rows, 1)), rows)  # a bad file fails before the model is loaded
    solver = load_solver(options)
    with tqdm(unit=" rows", delay=1, mininterval=0.2 if sys.stderr.isatty() else 10) as progress:
        while chunk := list(islice(rows, _CHUNK)):
            for row, found in zip(chunk, solver.solve_many(row.text for row in chunk), strict=True):
                solution = found if row.text else refusal(Reason("bad_row", row.faults[:1]))
                _print_row(row, solution, options)
            sys.stdout.flush()
            progress.update(len(chunk))


def _print_row(row: Row, solution: Solution, options: argparse.Namespace) -> None:
    if options.json:
        fields = solution.to_dict(relations=options.relations, language=options.language)
        return print_json({"place": row.place, "id": row.id, **fields})
    reason = solution.reason and solution.to_dict(language=options.language)["reason"]
    sentence = [solution.sentence] if options.sentences else []
    print_cells(row.place, solution.status, solution.answer, solution.equation, reason, *sentence)


def _print(solution: Solution, options: argparse.Namespace) -> None:
    if options.json:
        return print_json(solution.to_dict(relations=options.relations, language=options.language))
    reason = one_line(solution.to_dict(language=options.language)["reason"] or "")
    if solution.answer is None:
        return print(f"refused: {reason}")
    print(solution.working(combined=options.combined, latex=options.latex))
    steps = (step for part in solution.parts or [solution] for step in part.steps if options.relations)
    for relation in filter(None, (step.relation for step in steps)):
        print(f"relation  {one_line(relation)}")
    print(f"answer    {solution.answer}\nequation  {solution.equation}")
    print(f"status    {solution.status}, confidence {solution.confidence:.3f}" + f": {reason}" * bool(reason))
    print(f"sentence  {one_line(solution.sentence)}")
