import os
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from penjing.cli.main import main
from penjing.runtime import Solver
from penjing.runtime.banks.samples import sample_rows

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests themselves run side by side
settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parent.parent


@pytest.fixture(scope="session")
def public_data(root):
    for folder in (root / "data", root.parent / "shared" / "data"):
        if (folder / "math23k" / "valid.jsonl").is_file():
            return folder
    pytest.skip("the public data sets are absent; `penjing data fetch` downloads them")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"], hub = str(tmp_path_factory.mktemp("cache")), Path.home() / ".cache" / "huggingface"
    os.environ.setdefault("HF_HOME", str(hub))


@pytest.fixture(scope="session")
def once(tmp_path_factory, worker_id):
    """A folder that one worker makes, with `penjing ARGUMENTS --out FOLDER`, and all share."""
    base = tmp_path_factory.getbasetemp() if worker_id == "master" else tmp_path_factory.getbasetemp().parent

    def make(name, *arguments):
        with FileLock(base / f"{name}.lock"):
            if not (base / f"{name}.done").exists():
                subprocess.run(
                    [sys.executable, "-m", "penjing.cli", *map(str, arguments), "--out", base / name], check=True
                )
                (base / f"{name}.done").touch()
        return base / name

    return make


@pytest.fixture(scope="session")
def tiny_run(once):
    return once("tiny", "compress", "tiny")


@pytest.fixture(scope="session")
def exported(once):
    return once("exported", "export", "zh", "--to", "onnx")


@pytest.fixture(scope="session")
def solver():
    return Solver.load("zh")


@pytest.fixture(scope="session")
def texts():
    """Model-written problems: plain ones, then some that send the search to its beam and its limits."""
    return [row.text for row in sample_rows("zh", 24, seed=5)] + [
        "甲、乙两个仓库共有粮食360吨，从甲仓运出1/5放入乙仓后，两仓的比是4：5，甲仓原来比乙仓多多少吨？",
        "一个圆柱形水桶，底面直径是4分米，高6分米，做这个无盖水桶至少要用多少平方分米的铁皮？",
        "一项工程，甲单独做12天完成，乙单独做15天完成，丙单独做20天完成，甲先做3天，剩下的乙、丙合做，还要几天完成？",
        "小红五次测验的成绩分别是88分、92分、79分、95分和86分，她的平均成绩是多少分？",
        "鸡和兔一共35只，共有94只脚，兔有多少只？",
        "有" + "，又有".join(f"{n}个球" for n in range(3, 35)) + "，一共有多少个球？",
        "7是多少",
    ]


@pytest.fixture
def run(capsys):
    """Run a command in this process. Returns its status, output and errors."""

    def call(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return call
