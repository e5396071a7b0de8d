import json
import re
from fractions import Fraction

import pytest
from huggingface_hub import try_to_load_from_cache

from penjing.bench.accuracy import right_answers, shares
from penjing.compress.data.written import story_rows
from penjing.runtime import Solver
from penjing.runtime.banks import read_bank
from penjing.runtime.banks.samples import sample_rows
from penjing.runtime.bundle import Bundle, locate
from penjing.runtime.text.reading import read


@pytest.fixture(scope="module")
def rows(public_data):
    return list(read_bank(public_data / "math23k/valid.jsonl"))


@pytest.mark.parametrize(("model", "data"), [("zh", "Math23K"), ("en", "GSM8K")])
def test_each_student_is_small_and_has_a_card(model, data):
    assert sum(path.stat().st_size for path in locate(model).iterdir()) <= 5_000_000
    assert data in (locate(model) / "README.md").read_text("utf-8")


@pytest.mark.parametrize("model", ["zh", "en"])
def test_each_master_quantises_to_the_shipped_weights(root, model):
    master, shipped = Bundle.open(root / f"models/master-{model}").int8(), Bundle.open(model).arrays()
    assert all((master[name] == weights).all() for name, weights in shipped.items())


def test_the_english_student_solves_the_samples_and_sends_chinese_on():
    solver, rows = Solver.load("en"), sample_rows("en", 48)
    assert sum(right_answers(solver.solve_many(row.text for row in rows), rows)) >= 44
    assert "use the model 'zh'" in solver.solve("小明有5个苹果，吃了2个，还剩几个？").reason


def test_the_english_student_reads_stories_in_new_words_and_is_mostly_right_when_it_says_so():
    rows = [row for row in story_rows(300, 9, True, "en") if row.answer is not None and row.id != "enough"]
    solutions = Solver.load("en").solve_many(row.text for row in rows)
    right = right_answers(solutions, rows)
    shown = [is_right for is_right, solution in zip(right, solutions, strict=True) if solution.status == "ok"]
    assert sum(right) >= 0.62 * len(rows) and len(shown) >= 0.35 * len(rows) and sum(shown) >= 0.88 * len(shown)


def test_the_student_keeps_its_validation_accuracy(solver, rows):
    assert sum(right_answers(solver.solve_many(row.text for row in rows), rows)) >= 880


def test_the_student_follows_the_question_and_is_mostly_right_when_it_says_so(root, solver):
    rows = list(read_bank(root / "bench/problems/questions-valid.jsonl"))
    figures = shares(solver.solve_many(row.text for row in rows), rows)
    assert figures["answer"]["value"] >= 0.8 and figures["ok"]["value"] >= 0.5
    assert figures["right_when_ok"]["value"] >= 0.95


def test_the_bundle_pages_example_has_the_shipped_students_tokens(root):
    tokens, text = re.search(
        r"^tokens = (\[.*\])  # (.*)$", (root / "docs/bundle.md").read_text("utf-8"), re.M
    ).groups()
    assert Bundle.open("zh").spec.vocabulary.encode(read(text)).tokens == json.loads(tokens)


def test_nano_is_within_its_size_and_hands_its_doubts_to_the_student(solver):
    assert sum(path.stat().st_size for path in locate("zh-nano").iterdir()) <= 1_300_000
    rows = sample_rows("zh", 48)
    texts, nano = [row.text for row in rows], Solver.load("zh-nano")
    assert sum(right_answers(nano.solve_many(texts), rows)) >= 44
    pair = Solver.load("zh-nano", fallback=solver, min_precision=1.0)
    assert sum(right_answers(pair.solve_many(texts), rows)) >= 46


def test_nano_keeps_its_validation_accuracy(rows):
    assert sum(right_answers(Solver.load("zh-nano").solve_many(row.text for row in rows), rows)) >= 830


def test_int8_gives_fp32s_answers(root, solver, rows):
    texts = [row.text for row in rows[:200]]
    wanted = Solver.load(root / "models/master-zh", engine="torch").solve_many(texts)
    assert sum(a.answer == b.answer for a, b in zip(solver.solve_many(texts), wanted, strict=True)) >= 196


def test_the_teacher_solves_the_samples_and_can_grow_to_the_shipped_students_words(root):
    path, rows = root / "models/teacher-zh", sample_rows("zh", 12)
    spec, student = Bundle.open(path).spec, Bundle.open("zh").spec
    assert student.vocabulary.words[: len(spec.vocabulary.words)] == spec.vocabulary.words
    assert student.constants[: len(spec.constants)] == spec.constants
    if not isinstance(try_to_load_from_cache(spec.teacher.encoder, "model.safetensors"), str):
        pytest.skip(f"{spec.teacher.encoder} is not downloaded; loading the teacher once fetches it")
    solutions = Solver.load(path, engine="torch").solve_many(row.text for row in rows)
    assert sum(right_answers(solutions, rows)) >= 10
    assert any(solution.status == "ok" for solution in solutions)


def test_the_student_solves_the_syllabus_and_seldom_calls_a_wrong_answer_ok(root, solver):
    def given(part, wanted):
        return {True: "yes", False: "no"}.get(part.holds, part.written if ":" in wanted else part.answer)

    right = misleading = 0
    for line in (root / "tests/cases/syllabus.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        solution = solver.solve(case["text"])
        wanted = [own if ":" in own or own.isalpha() else Fraction(own) for own in case["answers"]]
        parts = list(zip(solution.parts or [solution], case["answers"], case["units"], strict=False))
        found = [given(part, own) for part, own, unit in parts if unit in ("", part.unit)]
        is_right = found == wanted if wanted else solution.status != "ok"
        right, misleading = right + is_right, misleading + (solution.status == "ok" and not is_right)
    assert right >= 80 and misleading <= 2
