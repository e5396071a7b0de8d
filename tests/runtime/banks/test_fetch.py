import hashlib
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from penjing.runtime.banks import fetch, read_bank
from penjing.runtime.banks.samples import sample_rows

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
