"""A solver in a program of several processes."""

import os
import pickle
import shutil
import subprocess
import sys

import pytest

from penjing.runtime import Solver

FORKING = """
import os, signal, sys
from penjing.runtime import Solver

engine, *texts = sys.argv[1:]
def answers(solver):
    return [solution.answer for solution in solver.solve_many(texts)]

wanted = answers(solver := Solver.load(engine=engine, threads=2))
if not (child := os.fork()):
    signal.alarm(120)  # ends a child that hangs, in its work or as it exits
    sys.exit(not answers(solver) == answers(Solver.load(engine=engine, threads=2)) == wanted)
assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 0
assert answers(solver) == wanted
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("engine", ["numba", "onnx", "torch"])
def test_a_process_forked_after_work_on_two_threads_answers_and_exits(engine, texts, solver):
    done = subprocess.run([sys.executable, "-c", FORKING, engine, *texts[:2]], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]


def test_a_pickled_solver_keeps_its_model_and_settings(root, texts, tmp_path, monkeypatch):
    shutil.copytree(root / "tests" / "released" / "a5bfb8b" / "bundle", tmp_path / "zh")
    monkeypatch.chdir(tmp_path)
    solver = Solver.load("./zh", engine="onnx", beam=2, min_precision=1, fallback=Solver.load("zh", engine="onnx"))
    stored, wanted = pickle.dumps(solver), solver.solve_many(texts)
    monkeypatch.chdir(root)
    assert len(stored) < 2000
    found = pickle.loads(stored).solve_many(texts)
    assert [s.to_dict() for s in pickle.loads(pickle.dumps(found))] == [s.to_dict() for s in wanted]
