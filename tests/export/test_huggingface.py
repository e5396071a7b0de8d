import os
import subprocess
import sys

import pytest
import torch
from transformers import AutoTokenizer, T5EncoderModel

from penjing.runtime.bundle import Bundle
from penjing.runtime.nn.batch import padded
from penjing.runtime.nn.loading import load_student


@pytest.fixture(scope="module")
def folder(once):
    return once("hf", "export", "zh", "--to", "hf")


@torch.no_grad()
def test_the_students_encoder_equals_transformers_t5(folder, solver, texts):
    tokens = padded([solver.core.read(text).encoded.tokens for text in texts[-4:]], 0)
    assert tokens.shape[1] > 140  # beyond the reach of the position bias
    theirs = T5EncoderModel.from_pretrained(folder)(tokens, attention_mask=tokens != 0).last_hidden_state
    assert torch.allclose(theirs[tokens != 0], load_student(Bundle.open("zh")).encode(tokens)[tokens != 0], atol=1e-3)


def test_the_tokenizer_gives_the_runtimes_ids(folder, solver):
    tokenizer, wanted = (
        AutoTokenizer.from_pretrained(folder),
        solver.core.read("菜场运来4车白菜，每车250千克，共多少？").encoded.tokens,
    )
    assert tokenizer("菜场运来<units_b>车白菜，每车<hundreds_a>千克，共多少？").input_ids == wanted
    plain = tokenizer("菜场运来4车白菜，每车250千克，共多少？").input_ids
    assert [(index, a - b) for index, (a, b) in enumerate(zip(plain, wanted, strict=True)) if a != b] == [
        (11, 1)
    ]  # a rank


@pytest.mark.skipif(
    "OPTIMUM_PYTHON" not in os.environ, reason="Optimum needs an environment of its own: run `make test-optimum`"
)
def test_optimum_exports_optimises_and_quantises_the_folder(folder, root, tmp_path):
    subprocess.run([os.environ["OPTIMUM_PYTHON"], root / "examples/optimum_route.py", folder, tmp_path], check=True)
    graph = tmp_path / "model_quantized_optimized.onnx"
    command = [sys.executable, "-m", "penjing.cli", "bench", "latency", "--peers", "--limit", "6", "--optimum", graph]
    line = next(line for line in subprocess.check_output(command, text=True).splitlines() if "Optimum" in line)
    assert line.endswith("1.0")  # its accuracy under the student's decoder
