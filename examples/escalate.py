"""Passing the problems that the student is unsure of to a larger solver.

Usage: python examples/escalate.py TEACHER_FOLDER

`penjing compress` writes a teacher to OUT/teacher when its recipe tunes one.
"""

import sys

from penjing.runtime import Solution, Solver


class Counted:
    """Any object with `solve` will do. This one counts what reaches the teacher."""

    def __init__(self, solver: Solver) -> None:
        self.solver, self.calls = solver, 0

    def solve(self, text: str) -> Solution:
        self.calls += 1
        return self.solver.solve(text)


teacher = Counted(Solver.load(sys.argv[1], engine="torch"))
solver = Solver.load("zh", fallback=teacher)
problems = ["菜场运来4车白菜，每车250千克，一共运来多少千克？", "小明有5个苹果，吃了2个，他今年几岁？"]
for solution in solver.solve_many(problems):
    print(solution.status, solution.equation, solution.reason or "")
print(f"{teacher.calls} of {len(problems)} went to the teacher")
