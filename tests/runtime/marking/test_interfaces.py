import io
import json
from unittest import mock

from fastapi.testclient import TestClient

from penjing.cli.main import main
from penjing.runtime.server.app import create_app

LINES = ["25×4=100（个）", "100÷8=12……3"]
FOUND = {
    "verdict": "wrong",
    "line": 2,
    "text": "100÷8=12……3",
    "value": "12",
    "expected": "12……4",
    "reason": "100÷8 is 12……4, not 12……3",
}


def test_the_command_marks_answers_files_and_standard_input(capsys, tmp_path, monkeypatch):
    assert main(["check", "150厘米", "--key", "1.5米"]) == 0
    assert capsys.readouterr().out == "verdict  correct\nvalue    150\n"
    (file := tmp_path / "steps.txt").write_text("\n".join(LINES), "utf-8-sig")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(file.read_bytes()), "ascii"))
    for source in (str(file), "-"):
        assert main(["check", "--working", source, "--key", "12余4", "--json"]) == 0
        assert json.loads(capsys.readouterr().out) == FOUND
    assert main(["check", "1", "--key", "apples"]) == 1
    assert "the key can't be read" in capsys.readouterr().err


def test_the_route_marks_working():
    with TestClient(create_app(mock.Mock())) as client:
        for lines in (LINES, "\n".join(LINES)):
            assert client.post("/v1/check/working", json={"lines": lines, "key": "12余4"}).json() == FOUND
        assert client.post("/v1/check/working", json={"lines": LINES, "key": "apples"}).status_code == 422
        assert client.post("/v1/check/working", json={"lines": [1], "key": 1}).status_code == 422
