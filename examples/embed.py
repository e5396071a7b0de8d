"""A tutor feature: show the working for a problem, and mark a pupil's answer."""

from penjing.runtime import Solver, check_answer

solver = Solver.load("zh")  # once; threads may share it

problem = "一本书有120页，小明已经看了25%，还剩多少页没有看？"
solution = solver.solve(problem)
if solution.status == "ok":
    for step in solution.steps:
        quoted = [problem[slice(*operand.span)] for operand in step.operands if operand.span]
        print(step, "  from the text:", ", ".join(quoted))
else:
    print("Ask a teacher:", solution.reason)

# Mark against the bank's key, never against the model's word.
for typed in ("90页", "180/2", "九十五", "不会"):
    print(typed, check_answer(typed, key=90).verdict)
