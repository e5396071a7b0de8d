import json
import shutil
import subprocess
import sys

import pytest

from penjing.runtime import Solver
from penjing.runtime.banks.samples import sample_rows
from penjing.runtime.bundle import Bundle
from penjing.runtime.errors import EngineError

ROWS = sample_rows("zh", 36, seed=9)
TORCHRUN = [
    sys.executable,
    "-m",
    "torch.distributed.run",
    "--standalone",
    "--local-addr=127.0.0.1",
    "--nproc-per-node=2",
]
# Every setting that the tiny recipe leaves at its default, at the smallest size.
OTHER_METHODS = """
base = "tiny"
data = { samples = 120, limit = 120 }
teacher = { epochs = 1, frozen_layers = 0, rank = 0, optimizer = "adamw", guided = 0.5 }
student = { baseline = false }
task = { epochs = 1 }
distil = { kd = "plain", keep_nodes = 0.7, keep_examples = 0.6 }
draft = { epochs = 1 }
"""


def right(solver):
    return sum(s.answer == row.answer for s, row in zip(solver.solve_many(row.text for row in ROWS), ROWS, strict=True))


def test_the_tiny_recipe_goes_through_every_stage(tiny_run):
    report = json.loads((tiny_run / "report.json").read_text("utf-8"))
    assert set(report["stages"]) == {"match", "task", "teacher", "distil", "task_alone", "distil_alone", "draft"}
    assert {"teacher", "undistilled student", "distilled student", "int8 student"} <= set(report["models"])
    assert all((tiny_run / f"{plot}.svg").is_file() for plot in ("learning", "coverage", "escalation"))
    assert "Distillation " in (tiny_run / "report.md").read_text("utf-8")
    assert "samples (648 rows)" in (tiny_run / "student/README.md").read_text("utf-8")
    assert right(Solver.load(tiny_run)) >= 30
    assert right(Solver.load(tiny_run / "student", engine="onnx")) >= 30
    assert right(Solver.load(tiny_run / "teacher", engine="torch")) >= 30
    with pytest.raises(EngineError, match="only on the torch engine"):
        Solver.load(tiny_run / "teacher")


def test_a_finished_run_trains_nothing_again_and_other_data_is_refused(run, tiny_run, tmp_path):
    out = shutil.copytree(tiny_run, tmp_path / "run")
    stamps = {path: path.stat().st_mtime_ns for path in (out / "work").rglob("*.safetensors")}
    shutil.rmtree(out / "student")
    assert run("compress", "tiny", "--out", out)[0] == 0
    assert {path: path.stat().st_mtime_ns for path in (out / "work").rglob("*.safetensors")} == stamps
    assert Bundle.open(out).weights_hash == Bundle.open(tiny_run).weights_hash
    (recipe := tmp_path / "other.toml").write_text(OTHER_METHODS)
    assert "a run on other data" in run("compress", recipe, "--out", out)[2]
    assert "no run to resume" in run("compress", "tiny", "--out", tmp_path)[2]


def test_two_processes_train_one_model_with_the_other_methods(run, tmp_path):
    (recipe := tmp_path / "other.toml").write_text(OTHER_METHODS)
    done = subprocess.run(
        [*TORCHRUN, "-m", "penjing.cli", "compress", recipe, "--out", tmp_path / "run"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert done.stdout.count("report.md") == 1
    assert Solver.load(tmp_path / "run").solve(ROWS[0].text).answer is not None
    card = (tmp_path / "run/teacher/README.md").read_text("utf-8")
    assert "decoder and vectors of the student" in card and "| task |" in card

    ensemble = shutil.copytree(tmp_path / "run/master", tmp_path / "member")
    recipe.write_text(OTHER_METHODS.replace('kd = "plain"', f'ensemble = ["{ensemble}"]'))
    assert run("compress", recipe, "--out", tmp_path / "run")[0] == 0
    assert [len(list((tmp_path / "run/work").glob(f"{stage}-*"))) for stage in ("task", "distil", "states")] == [
        1,
        2,
        2,
    ]


def test_workers_shares_of_a_batch_add_up_to_its_gradient(tmp_path):
    script = """
import sys, torch
from pathlib import Path
from penjing.compress.training import loop
from penjing.compress.training.devices import Workers
from penjing.compress.recipe import Schedule

class Line(loop.Objective):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.line = torch.nn.Linear(2, 2)
    epoch, length = lambda self, rng: list(range(15)), lambda self, item: item
    def loss(self, items, done):
        x = torch.tensor([[item / 9, 1.0] for item in items])
        return ((x[:, :, None] * self.line.weight).sum(1) + self.line.bias - x).square().mean()

folder, workers, schedule = Path(sys.argv[1]), Workers.join(), Schedule(epochs=3, batch=7, optimizer="adamw")
loop.train(shared := Line(), schedule, folder / "shared", workers, 0)
loop.train(alone := Line(), schedule, folder / f"alone{workers.rank}", Workers(), 0)
assert workers.count == 2 and not torch.allclose(alone.line.weight, Line().line.weight, atol=1e-3)
assert torch.allclose(shared.line.weight, alone.line.weight, atol=1e-5)
"""
    (tmp_path / "line.py").write_text(script)
    done = subprocess.run([*TORCHRUN, tmp_path / "line.py", tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]


SECOND_STEP = """
base = "zh-syllabus"
student = {{ start = "{start}" }}
task = {{ epochs = 2, batch = 32, matrix_rate = 4e-3 }}
relations = {{ train = "", names = "" }}
augmentation = {{ stories = 0.2 }}

[data]
train = ["train.jsonl"]
valid = ["valid.jsonl"]
reserve = ["valid.jsonl"]
ranking = {{ "train.jsonl" = 20 }}
repeat = {{}}
"""


def test_a_format_1_model_grows_into_the_wider_grammar_from_answers_alone(run, root, tmp_path):
    start = root / "tests/released/a5bfb8b/bundle"
    for name, rows in {"train": sample_rows("zh", 240, seed=3), "valid": sample_rows("zh", 48, seed=4)}.items():
        lines = (json.dumps({"text": row.text, "answer": str(row.answer)}) for row in rows)
        (tmp_path / f"{name}.jsonl").write_text("\n".join(lines))
    (recipe := tmp_path / "second.toml").write_text(SECOND_STEP.format(start=start.as_posix()))
    status, _, errors = run("compress", recipe, "--data", tmp_path, "--out", tmp_path / "run")
    assert status == 0, errors
    spec = Bundle.open(tmp_path / "run").spec
    assert (spec.operators[-1], "[FIRST]" in spec.vocabulary.words, "measures" in spec.taught) == ("lcm", True, True)
    assert "valid.jsonl (reserved)" in json.loads((tmp_path / "run/report.json").read_text("utf-8"))["data"]["valid"]
    assert right(Solver.load(tmp_path / "run")) >= 27
    assert right(Solver.load(tmp_path / "run", engine="onnx")) >= 27
