"""The public surface of the installed package, as plain data."""

import argparse
import contextlib
import dataclasses
import inspect
import io
import json
from unittest import mock

from fastapi.testclient import TestClient

from penjing import runtime
from penjing.cli import main as cli
from penjing.runtime.server.app import create_app

TEXT = "商店运来6箱皮球，每箱有25个，商店一共运来多少个皮球？"


def signatures():
    """For each public callable, its parameters in order: name, kind and default."""
    found = {name: getattr(runtime, name) for name in runtime.__all__}
    for name, owner in list(found.items()):
        if inspect.isclass(owner):
            found |= {f"{name}.{m}": v for m, v in inspect.getmembers(owner, inspect.isroutine) if m[0] != "_"}
    del found["Solver"]  # it is made with `load`
    return {
        name: [
            [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)]
            for p in inspect.signature(function).parameters.values()
            if p.name[0] != "_"
        ]
        for name, function in found.items()
    }


def attributes(solver):
    solution = solver.solve(TEXT)
    results = {
        "solution": solution,
        "step": solution.steps[0],
        "operand": solution.steps[0].operands[0],
        "check": runtime.check_answer("3", "3"),
        "quantity": runtime.find_quantities(TEXT)[0],
        "tree": runtime.parse_equation("1+2"),
    }
    assert all(map(dataclasses.is_dataclass, results.values()))
    return {name: [a for a in dir(result) if a[0] != "_"] for name, result in results.items()}


def flags():
    """For each command, its flags with their choices and whether each is required."""
    found = {}

    def visit(parser, name):
        found[name] = {}
        for action in parser._actions:
            if isinstance(action, argparse._SubParsersAction):
                for command, child in action.choices.items():
                    visit(child, f"{name} {command}")
            else:
                for flag in action.option_strings or [action.dest]:
                    found[name][flag] = {"choices": list(action.choices or ()), "required": action.required}

    with mock.patch.object(cli, "_run", lambda parser, _: visit(parser, parser.prog)):
        cli.main([])
        cli.bench_main([])
    return found


def paths(value, above=""):
    """Every key of a JSON value, as a dotted path."""
    if isinstance(value, list):
        return sorted({path for item in value for path in paths(item, above)})
    if isinstance(value, dict):
        return sorted({path for key, item in value.items() for path in [above + key, *paths(item, f"{above}{key}.")]})
    return []


def fields(solver, model, bank):
    """The JSON fields of each command and route."""
    found = {"to_dict": solver.solve(TEXT).to_dict(relations=True)}
    for name, arguments in {
        "solve": ["solve", "--model", model, "--json", "--relations", TEXT],
        "solve --input": ["solve", "--model", model, "--json", "--input", bank],
        "data check": ["data", "check", "--json", bank],
        "bench accuracy": ["bench", "accuracy", "--model", model, "--json", "--data", bank, "--train", bank],
        "bench throughput": ["bench", "throughput", "--model", model, "--json", "--threads", 1, "--batch", 8],
    }.items():
        with contextlib.redirect_stdout(io.StringIO()) as output:
            assert cli.main(list(map(str, arguments))) == 0
        found[name] = list(map(json.loads, output.getvalue().splitlines()))
    with TestClient(create_app(solver)) as client:
        for name, body in {
            "/v1/solve one": {"text": TEXT, "key": "1000", "relations": True, "quantities": True},
            "/v1/solve many": {"texts": [TEXT], "relations": True},
            "/v1/solve bad": {},
            "/v1/check": {"given": "3", "key": 3},
        }.items():
            found[name] = client.post(name.split()[0], json=body).json()
        for route in ("/", "/docs", "/openapi.json", "/metrics", "/v2/health/live", "/v2/health/ready"):
            reply = client.get(route)
            found[route] = {str(reply.status_code): reply.json() if "health" in route else None}
    return {name: paths(value) for name, value in found.items()}
