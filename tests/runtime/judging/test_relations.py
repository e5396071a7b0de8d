import copy
import json
import pickle

import numpy as np
import pytest

from penjing.compress.data.relations import read_labelled, read_names, relation_f1
from penjing.runtime import Solver
from penjing.runtime.bundle import Bundle
from penjing.runtime.judging.relations import _softmax, fits, nodes_of, scores
from penjing.runtime.text.reading import read

JOURNEY = "一辆汽车每小时行60千米，行了3小时后离乙地还有45千米，甲乙两地相距多少千米？"
NAMES = {"0": "常识", "1": "路程 = 速度 * 时间", "2": "路程 = 时间 * 速度", "3": "差 = 甲 - 乙", "4": "差 = 乙 - 甲"}


def relations(solution):
    return [step.relation for step in solution.steps]


@pytest.mark.parametrize("engine", ["numba", "onnx", "torch"])
def test_steps_name_their_relations(engine):
    assert relations(Solver.load("zh", engine=engine).solve(JOURNEY)) == ["路程 = 速度 * 时间", None]


def test_the_text_is_encoded_again_only_when_a_relation_is_read(solver, monkeypatch):
    calls, states = [], solver.core.engine.states
    monkeypatch.setattr(solver.core.engine, "states", lambda problem: calls.append(problem) or states(problem))
    solution = solver.solve(JOURNEY)
    assert "relation" not in solution.to_dict()["steps"][0]
    assert not calls
    assert relations(solution) == [step["relation"] for step in solution.to_dict(relations=True)["steps"]]
    assert len(calls) == 1


def test_a_copy_keeps_its_relations_without_the_solver(solver):
    solution = solver.solve(JOURNEY, key=225)
    assert len(pickle.dumps(solution)) < 2000
    for other in (pickle.loads(pickle.dumps(solution)), copy.deepcopy(solution)):
        assert (other, relations(other)) == (solution, ["路程 = 速度 * 时间", None])


def test_conversions_rounding_and_models_without_a_head_have_none(solver):
    speed = solver.solve("一辆汽车行驶200千米用了180分钟，平均每小时行驶多少千米？（得数保留一位小数）")
    assert relations(speed) == [None, "速度 = 路程 / 时间", None]
    assert relations(Solver.load("en").solve("Tom has 5 apples and buys 3 more. How many does he have?")) == [None]


def test_a_relation_is_named_only_where_its_units_and_things_are():
    square = read("一个正方形的边长是5厘米，周长是多少厘米？").text
    assert not fits("圆周长 = 圆周率 * 直径", square)
    assert not fits("费用 = 量 * 价格", square)
    assert not fits("路程 = 速度 * 时间", square)
    assert fits("圆周长 = 圆周率 * 直径", read("一个圆的直径是5厘米，周长是多少厘米？").text)


def test_only_the_order_of_a_difference_or_quotient_counts(solver):
    spec = Bundle.open("zh").spec
    problem, first = spec.vocabulary.encode(read(JOURNEY)), spec.leaf + len(spec.constants)

    def score(*prefix):
        nodes = nodes_of(prefix, problem, spec)
        return scores(solver.core.relations._weights, solver.core.engine.states(problem), 0, nodes, _softmax)

    same = [np.allclose(score(sign, first, first + 1), score(sign, first + 1, first), atol=1e-2) for sign in range(4)]
    assert same == [True, False, True, False]


def test_classes_merge_across_the_order_of_a_product(tmp_path):
    (tmp_path / "names.json").write_text(json.dumps(NAMES))
    assert list(read_names(tmp_path / "names.json").values()) == [None, NAMES["1"], NAMES["1"], NAMES["3"], NAMES["4"]]


def test_labels_follow_the_steps_and_a_bad_row_is_named(tmp_path):
    product = {"logic": 2, "op": "*", "left": {"op": "N0"}, "right": {"op": "N1"}}
    tree = {"logic": 0, "op": "+", "left": product, "right": {"op": "N2"}}
    row, names = {"original_text": JOURNEY, "nums": "60 3 45", "interpretation": tree}, tmp_path / "names.json"
    names.write_text(json.dumps(NAMES))
    (tmp_path / "rows.jsonl").write_text(json.dumps(row) + "\n" + json.dumps(row | {"nums": "60"}))
    rows = read_labelled(tmp_path / "rows.jsonl", names)
    first = next(rows)
    assert (first.tree.value, first.relations) == (225, [NAMES["1"], None])
    with pytest.raises(ValueError, match=r"rows\.jsonl: line 2"):
        next(rows)


def test_f1_is_over_each_problems_set():
    found, wanted = [["a", "a", None], ["b"], []], [["a", "c"], [None], ["c"]]
    assert relation_f1(found, wanted) == {"f1": 0.4, "precision": 0.5, "recall": 0.3333}
