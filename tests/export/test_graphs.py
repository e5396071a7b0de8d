import onnx
import pytest

from penjing.export.checks import Checker
from penjing.runtime import Solver
from penjing.runtime.bundle import Bundle, locate
from penjing.runtime.engines.gpu.plans import plan_file
from penjing.runtime.engines.stepped import GRAPHS

PRECISIONS = ["fp32", "fp16", "int8"]


@pytest.mark.parametrize("precision", PRECISIONS)
def test_graphs_use_standard_operators_int32_inputs_and_dynamic_shapes(exported, precision):
    for name in GRAPHS:
        path = exported / f"{name}.{precision}.onnx"
        onnx.checker.check_model(path)
        graph = onnx.load(path, load_external_data=False).graph
        assert {node.domain for node in graph.node} == {""}
        assert not {node.op_type for node in graph.node} & {
            "If",
            "Loop",
            "DynamicQuantizeLinear",
            "MatMulInteger",
            "NonZero",
        }
        assert {value.type.tensor_type.elem_type for value in graph.input} <= {
            onnx.TensorProto.INT32,
            onnx.TensorProto.FLOAT,
        }
        assert all(value.type.tensor_type.shape.dim[0].dim_param == "batch" for value in graph.input)


@pytest.mark.parametrize("precision", PRECISIONS)
def test_each_precision_gives_torchs_answers(exported, texts, precision):
    wanted, found = Solver.load("zh", engine="torch"), Solver.load(exported, engine="onnx", precision=precision)
    chosen = texts[12:] if precision == "fp32" else texts[:24]
    assert [s.answer for s in found.solve_many(chosen)] == [s.answer for s in wanted.solve_many(chosen)]


def test_the_shipped_graphs_are_what_export_makes(exported, texts):
    shipped, fresh = (Solver.load(model, engine="onnx") for model in ("zh", exported))
    assert shipped.solve_many(texts) == fresh.solve_many(texts)
    assert (exported / "README.md").read_bytes() == (locate("zh") / "README.md").read_bytes()


def test_the_check_catches_graphs_with_wrong_answers(solver):
    class Shifted:
        def search(self, problems, beam, shortcut):
            return solver.core.engine.search([*problems[1:], problems[0]], 1, True)

    checker = Checker(Bundle.open("zh").spec, solver.core.engine)
    checker.check(solver.core.engine, "fp32")
    with pytest.raises(RuntimeError, match="failed their check"):
        checker.check(Shifted(), "int8")


def test_tensorrt_rtx_builds_every_graph_in_every_precision(run, tmp_path):
    pytest.importorskip("tensorrt_rtx")
    assert run("export", "zh", "--to", "trt-rtx", "--out", tmp_path / "plans")[0] == 0
    files = Bundle.open(tmp_path / "plans").files
    assert all(
        len(files[plan_file(name, precision, "trt-rtx")]) > 100_000 for name in GRAPHS for precision in PRECISIONS
    )
