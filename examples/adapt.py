"""Adapting the shipped model to a bank with a rule of its own, here that a 刀 is 100 sheets of paper.

Usage: python examples/adapt.py OUT_FOLDER
"""

import csv
import random
import subprocess
import sys
from pathlib import Path

from penjing.runtime import Solver

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
rng = random.Random(0)
buyers = ["学校", "文具店", "幼儿园", "王老师", "体育组", "三年级"]
things = ["白纸", "彩纸", "卡纸", "宣纸", "复印纸", "图画纸", "包装纸", "牛皮纸"]
with (folder / "bank.csv").open("w", newline="", encoding="utf-8") as file:
    bank = csv.writer(file)
    bank.writerow(["题目", "算式"])
    for _ in range(160):
        packs, used = rng.randint(3, 9), rng.randint(13, 30)
        verb, gone = rng.choice(["买来", "购进", "收到"]), rng.choice(["用去", "发出", "送走"])
        bank.writerow(
            [
                f"{rng.choice(buyers)}{verb}{packs}刀{rng.choice(things)}，{gone}{used}张，还剩多少张？",
                f"{packs}*100-{used}",
            ]
        )

command = ["compress", "adapt", "--data", str(folder / "bank.csv"), "--out", str(folder / "run")]
subprocess.run([sys.executable, "-m", "penjing.cli", *command], check=True)

problem = "商店运来5刀信纸，卖出17张，还剩多少张？"
print("before:", Solver.load("zh").solve(problem).answer)
print("after:", Solver.load(folder / "run").solve(problem).answer)
