"""Adapting the shipped model to a bank with a rule of its own, here that a 打 is a dozen.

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
things = ["铅笔", "毛巾", "袜子", "乒乓球", "蜡笔", "手套", "电池", "鸡蛋"]
with (folder / "bank.csv").open("w", newline="", encoding="utf-8") as file:
    bank = csv.writer(file)
    bank.writerow(["题目", "算式"])
    for _ in range(160):
        dozens, used = rng.randint(3, 9), rng.randint(13, 30)
        verb, gone = rng.choice(["买来", "购进", "收到"]), rng.choice(["用去", "发出", "送走"])
        bank.writerow(
            [
                f"{rng.choice(buyers)}{verb}{dozens}打{rng.choice(things)}，{gone}{used}个，还剩多少个？",
                f"{dozens}*12-{used}",
            ]
        )

command = ["compress", "adapt", "--data", str(folder / "bank.csv"), "--out", str(folder / "run")]
subprocess.run([sys.executable, "-m", "penjing.cli", *command], check=True)

problem = "商店运来5打羽毛球，卖出17个，还剩多少个？"
print("before:", Solver.load("zh").solve(problem).answer)
print("after:", Solver.load(folder / "run").solve(problem).answer)
