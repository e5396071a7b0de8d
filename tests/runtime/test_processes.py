"""A solver in a program of several processes."""

import pickle
import shutil

from penjing.runtime import Solver


def test_a_pickled_solver_keeps_its_model_and_settings(root, texts, tmp_path, monkeypatch):
    shutil.copytree(root / "tests" / "released" / "a5bfb8b" / "bundle", tmp_path / "zh")
    monkeypatch.chdir(tmp_path)
    solver = Solver.load("./zh", engine="onnx", beam=2, min_precision=1, fallback=Solver.load("zh", engine="onnx"))
    stored, wanted = pickle.dumps(solver), solver.solve_many(texts)
    monkeypatch.chdir(root)
    assert len(stored) < 2000
    found = pickle.loads(stored).solve_many(texts)
    assert [s.to_dict() for s in pickle.loads(pickle.dumps(found))] == [s.to_dict() for s in wanted]
