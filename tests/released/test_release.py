"""The promises to users. Each release's folder was written by its own code, and is never written again."""

import importlib.util
import json
import shutil
from pathlib import Path

import pytest
from safetensors import safe_open

from penjing.compress.recipe import read_recipe
from penjing.runtime import Solver

FROZEN = Path(__file__).parent / "a5bfb8b"
surface = importlib.util.module_from_spec(
    _spec := importlib.util.spec_from_file_location("surface", FROZEN.parent / "surface.py")
)
_spec.loader.exec_module(surface)


@pytest.fixture(params=["a5bfb8b", "c2b5ce1", "773006a"])
def release(request):
    return FROZEN.parent / request.param


def frozen(name, release=FROZEN):
    return json.loads((release / name).read_text("utf-8"))


@pytest.mark.parametrize("engine", ["numba", "onnx", "torch"])
def test_the_bundle_gives_its_recorded_answers(engine, release):
    wanted = frozen("answers.json", release)[engine]
    found = Solver.load(release / "bundle", engine=engine).solve_many(row["text"] for row in wanted)
    assert [(str(s.answer), s.equation, s.status) for s in found] == [
        (row["answer"], row["equation"], row["status"]) for row in wanted
    ]


def test_the_recipe_keeps_every_setting_and_default(release):
    found = read_recipe(str(release / "recipe.toml")).model_dump()
    for name, wanted in frozen("recipe.json", release).items():
        assert ({key: found[name][key] for key in wanted} if isinstance(wanted, dict) else found[name]) == wanted


def test_the_half_finished_run_resumes_and_its_report_keeps_every_field(run, tmp_path):
    out = shutil.copytree(FROZEN / "run", tmp_path / "run")
    (checkpoint,) = (out / "work").glob("*.safetensors")
    with safe_open(checkpoint, "np") as file:
        half = json.loads(file.metadata()["progress"])
    assert 0 < half["step"] < half["steps"]
    assert run("compress", FROZEN / "recipe.toml", "--data", FROZEN / "bank.jsonl", "--out", out)[0] == 0
    report = json.loads((out / "report.json").read_text("utf-8"))
    stage = report["stages"]["task_alone"]
    assert stage["history"][: len(half["history"])] == half["history"]  # carried on, and not begun again
    assert stage["step"] == stage["steps"] > half["step"]
    assert set(surface.paths(frozen("report.json"))) <= set(surface.paths(report))
    rows = frozen("answers.json")["numba"]
    found = Solver.load(out).solve_many(row["text"] for row in rows)
    assert sum(str(s.answer) == row["answer"] for s, row in zip(found, rows, strict=True)) >= 20


def test_every_released_call_takes_the_same_arguments(release):
    now = surface.signatures()
    for name, released in frozen("surface.json", release)["signatures"].items():
        assert now[name][: len(released)] == released, name
        assert all(default is not None for _, _, default in now[name][len(released) :]), name


def test_every_released_flag_stays_and_none_is_newly_required(release):
    now = surface.flags()
    for command, flags in frozen("surface.json", release)["flags"].items():
        for flag, released in flags.items():
            assert set(released["choices"]) <= set(now[command][flag]["choices"]), (command, flag)
        required = {flag for flag, own in now[command].items() if own["required"]}
        assert required <= {flag for flag, own in flags.items() if own["required"]}, command


def test_every_released_attribute_json_field_and_route_stays(release):
    solver, released = Solver.load(release / "bundle"), frozen("surface.json", release)
    now = surface.attributes(solver) | surface.fields(solver, release / "bundle", FROZEN / "bank.jsonl")
    for name, wanted in (released["attributes"] | released["fields"]).items():
        assert set(wanted) <= set(now[name]), name
