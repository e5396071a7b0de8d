import hashlib
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from penjing.runtime.banks import fetch, labels, layouts, read_bank
from penjing.runtime.banks.samples import sample_rows
from penjing.runtime.expressions.parsing import parse_equation

ITEMS = [
    {"id": str(i), "original_text": row.text, "equation": str(row.equation), "ans": str(row.answer)}
    for i, row in enumerate(sample_rows("zh", 12))
]


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A local server with small stand-ins for Math23K and Ape210K, pinned as the real files are."""
    (served := tmp_path / "served").mkdir()

    def publish(name, content):
        (served / name).write_bytes(data := content.encode())
        return fetch.Remote(name, hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest())

    def stream(items, **options):
        return "\n".join(json.dumps(item, **options) for item in items)

    math23k = {
        "all.json": stream(ITEMS[:6], indent=4),
        "test.json": stream(ITEMS[6:8], indent=4),
        "ids.json": json.dumps(ITEMS[4:6]),
    }
    ape = {"valid.ape.json": stream([ITEMS[4], ITEMS[8]]), "test.ape.json": stream([ITEMS[7], ITEMS[9]])}
    monkeypatch.setitem(fetch.SETS, "math23k", {name: publish(name, content) for name, content in math23k.items()})
    monkeypatch.setitem(
        fetch.SETS, "ape210k", {name: publish(name, content)._replace(blob="", rows=2) for name, content in ape.items()}
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        yield served, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_sets_arrive_split_and_clear_of_evaluation_problems(run, mirror, tmp_path):
    assert run("data", "fetch", "ape210k", "--out", tmp_path / "data", "--mirror", mirror[1])[0] == 0
    ids = {
        str(path.relative_to(tmp_path / "data")): [row.id for row in read_bank(path)]
        for path in (tmp_path / "data").glob("*/*")
    }
    assert ids == {
        "math23k/train.jsonl": ["0", "1", "2", "3"],
        "math23k/valid.jsonl": ["4", "5"],
        "math23k/test.json": ["6", "7"],
        "ape210k/extra.jsonl": ["8", "9"],
    }


@pytest.mark.parametrize(("content", "message"), [(b"{}", "not the pinned file"), (None, "can't download")])
def test_a_changed_or_missing_file_writes_nothing(run, mirror, tmp_path, content, message):
    (mirror[0] / "test.json").unlink()
    if content:
        (mirror[0] / "test.json").write_bytes(content)
    status, _, errors = run("data", "fetch", "math23k", "--out", tmp_path / "data", "--mirror", mirror[1])
    assert status == 1
    assert message in errors.splitlines()[-1]
    assert not (tmp_path / "data").exists()


ZH = [
    "图书角有48本书，借走15本，还剩多少本？",
    "一列火车每小时行驶120千米，3小时行驶多远？",
    "果园里种了7行桃树，每行12棵，桃树共几棵？",
    "妈妈买菜花了26元，付出50元，应找回多少钱？",
    "长方形操场宽40米，长是宽的2倍，求它的长。",
]
EN = ["Ann has 9 pens and buys 4. How many pens now?", "A crate holds 6 melons. How many do 7 crates hold?"]
GUARDED_ZH, GUARDED_EN = ITEMS[6]["original_text"], "Tom reads 5 pages a day. How many pages does he read in 8 days?"


def stand_ins():
    """Files with the fields of the real ones, each with a copy of an evaluation problem."""

    def stream(items):
        return "".join(json.dumps(item) + "\n" for item in items)

    def camp(name, text):
        program = "[[var a = 6]]\n[[question b = ['a * 7']]]"
        return {"id": name, "statement": text + "\n", "new symbolic struct": program, "answer": "42"}

    def cm17k(text):
        return json.dumps(
            [{"id": 1, "raw_text": text, "equation": "x + 26.0 = 50.0", "ans": [24], "examination_point": ""}]
        )

    problem = "<Problem ID='{}'><Body>{}</Body><Question>{}</Question><Solution-Type>Addition</Solution-Type>"
    problem += "<Answer>13 (pens)</Answer><Formula>9+4=13</Formula></Problem>"
    asked = [(ZH[0], "33"), (ZH[0].replace("48", "58"), "43"), (ZH[1], "360"), (GUARDED_ZH, "1")]
    columns = "Text,Problem,Question,Numbers,Equation,Answer,Constants\n"
    return {
        "english": {"svamp_test.json": json.dumps([{"Body": GUARDED_EN}])},
        "gsm8k": {
            "train.jsonl": stream([{"question": EN[1].replace(". ", ".  "), "answer": "<<40*2=80>>\n#### 80"}]),
            "test.jsonl": stream([{"question": "Why 3?", "answer": "#### 3"}]),
        },
        "workbook": {
            "train.json": json.dumps([{"id": str(i), "question": t, "answer": a} for i, (t, a) in enumerate(asked)]),
            "test.json": json.dumps([{"id": 0, "question": "91与7的和是多少？"}, {"id": 1, "question": GUARDED_ZH}]),
            "solutions.jsonl": stream([{"question_id": "0", "reasoning": "48本 - 15本 = 33本", "answer": "33"}]),
        },
        "unbiased": {
            "train.csv": f"{columns}{ZH[2]},,,7 12,( n0 * n1 ) * x1,84.0,1\n",
            "dev.csv": f"{columns}{ZH[1]},,,120 3,n0 * n1,360.0,\n",
        },
        "cm17k": {"valid.json": cm17k(ZH[3]), "test.json": cm17k(GUARDED_ZH)},
        "gsm8k-zh": {"train.zh": f"{ZH[4]}\n没有原题的5\n", "train.en": f"{EN[1]}\nNot among the 5\n"},
        "asdiv": {
            "ASDiv.xml": f"<F><S>{problem.format('a', *EN[0].split(' How')).replace('> many', '>How many')}"
            f"{problem.format('b', GUARDED_EN, '')}</S></F>"
        },
        "mathcamps": {"1.json": json.dumps([[camp("1-0", EN[1]), camp("1-1", "And 2?")], [camp("2-0", GUARDED_EN)]])},
    }


@pytest.fixture
def all_sets(mirror, monkeypatch):
    monkeypatch.setattr(layouts, "WORKBOOK_VALID", 5)
    for name, files in stand_ins().items():
        for file, content in files.items():
            (mirror[0] / f"{name}-{file}").write_bytes(content.encode())
        monkeypatch.setitem(fetch.SETS, name, {file: fetch.Remote(f"{name}-{file}", least=1) for file in files})
    return mirror


def test_each_set_becomes_a_bank_without_evaluation_problems(run, all_sets, tmp_path):
    names = ["unbiased", "cm17k", "gsm8k-zh", "asdiv", "mathcamps"]
    assert run("data", "fetch", *names, "--out", tmp_path / "data", "--mirror", all_sets[1])[0] == 0
    wanted = {
        "workbook/train.jsonl": [(ZH[0], "48-15", 33), (ZH[0].replace("48", "58"), "None", 43)],
        "workbook/valid.jsonl": [(ZH[1], "None", 360)],
        "workbook/unlabelled.jsonl": [("91与7的和是多少？", "None", None)],
        "unbiased/train.jsonl": [(ZH[2], "7*12*1", 84)],
        "cm17k/train.jsonl": [(ZH[3], "50.0-26.0", 24)],
        "gsm8k/train_zh.jsonl": [(ZH[4], "40*2", 80)],
        "english/asdiv.jsonl": [(EN[0], "9+4", 13)],
        "english/mathcamps.jsonl": [(EN[1], "6*7", 42)],
    }
    found = {name: read_bank(tmp_path / "data" / name) for name in wanted}
    assert {name: [(r.text, str(r.equation), r.answer) for r in rows] for name, rows in found.items()} == wanted


def test_labels_join_training_problems_by_their_text(run, all_sets, tmp_path, monkeypatch):
    lines = [
        (labels.key_of(ZH[0]), "48-15", "15", "剩下的比借走的多几本？", "48-15-15", "借走的占几分之几？", "15/48"),
        (labels.key_of(ZH[1]), "120*3", "16", "5小时呢？", "120*5"),  # a validation problem
        (labels.key_of(" 91与7的和是多少？\n"), "91+7", "0", GUARDED_ZH, "1+1"),
        (labels.key_of(ITEMS[0]["original_text"]), "", "0", ZH[3], "50-26"),
    ]
    monkeypatch.setattr(labels, "LABELS", tmp_path / "labels.tsv")
    labels.LABELS.write_text("".join("\t".join(line) + "\n" for line in lines), encoding="utf-8")
    assert run("data", "fetch", "labels", "--out", tmp_path / "data", "--mirror", all_sets[1])[0] == 0
    labelled, asked = (
        [(row.text, str(row.equation), str(row.answer)) for row in read_bank(tmp_path / "data/labels" / name)]
        for name in ("workbook.jsonl", "questions.jsonl")
    )
    unknown = (ZH[0].replace("48", "58"), "None", "43")
    assert labelled == [(ZH[0], "48-15", "33"), unknown, ("91与7的和是多少？", "91+7", "98")]
    assert asked == [
        ("图书角有48本书，借走15本，剩下的比借走的多几本？", "48-15-15", "18"),
        ("图书角有48本书，借走15本，借走的占几分之几？", "15/48", "5/16"),
        (ZH[3], "50-26", "24"),
    ]


def test_shipped_labels_are_whole():
    lines = [line.split("\t") for line in labels.LABELS.read_text("utf-8").splitlines()]
    assert len({line[0] for line in lines}) == len(lines) > 15_000
    assert all(len(line) % 2 and line[2].isdigit() and all(line[3:]) for line in lines)
    assert all(parse_equation(own).value > 0 for line in lines[::20] for own in (line[1], *line[4::2]) if own)


def test_a_set_with_other_fields_writes_nothing(run, all_sets, tmp_path):
    (all_sets[0] / "mathcamps-1.json").write_text('[[{"id": "1"}]]')
    status, _, errors = run("data", "fetch", "mathcamps", "--out", tmp_path / "data", "--mirror", all_sets[1])
    assert (status, "not laid out" in errors) == (1, True)
    assert not (tmp_path / "data/english/mathcamps.jsonl").exists()
