"""`penjing serve`"""

import argparse
from typing import Any

from penjing.runtime.errors import require

from .options import add_fallback_flag, add_solver_flags, count, load_solver


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("serve", help="serve a model over HTTP, with a page to try it")
    parser.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1, this machine only")
    parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 takes a free one")
    parser.add_argument(
        "--queue",
        type=count,
        default=4096,
        metavar="TEXTS",
        help="beyond this many waiting, answer 503 (default: 4096)",
    )
    parser.add_argument("--log-text", action="store_true", help="log each problem's text")
    add_fallback_flag(parser)
    add_solver_flags(parser)
    parser.set_defaults(run=_serve)


def _serve(options: argparse.Namespace) -> None:
    serving = require("penjing.runtime.server.serving", "serve")
    serving.serve(load_solver(options), options.host, options.port, options.queue, options.log_text)
