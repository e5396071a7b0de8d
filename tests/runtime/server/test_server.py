import asyncio
import json
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest

from penjing.runtime.banks.samples import sample_rows
from penjing.runtime.server.app import create_app

CABBAGES = "菜场运来4车白菜，每车250千克，一共运来多少千克？"


@contextmanager
def running(*flags):
    with subprocess.Popen(
        [sys.executable, "-m", "penjing.cli", "serve", "--port", "0", *flags], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                client.get("/v2/health/ready").raise_for_status()
                yield server, client
        finally:
            server.kill()


@pytest.fixture(scope="module")
def client():
    with running() as (_, client):
        yield client


def test_sixteen_clients_get_the_librarys_own_results(client, solver):
    texts = [row.text for row in sample_rows("zh", 1000, seed=3)]
    with ThreadPoolExecutor(16) as pool:
        results = list(pool.map(lambda text: client.post("/v1/solve", json={"text": text}).json(), texts))
    assert results == [solution.to_dict() for solution in solver.solve_many(texts)]
    assert client.post("/v1/solve", json={"texts": texts}).json() == {"solutions": results}
    assert float(re.search(r'penjing_solutions_total\{status="ok"\} (\S+)', client.get("/metrics").text)[1]) > 500


def test_keys_quantities_checks_and_health(client):
    assert client.post("/v1/solve", json={"text": CABBAGES, "key": 62.5}).json()["answer"] == "125/2"
    assert client.post("/v1/solve", json={"text": CABBAGES, "quantities": True}).json()["quantities"][1] == {
        "value": "250",
        "text": "250",
        "span": [11, 14],
    }
    assert client.post("/v1/solve", json={"text": ""}).json()["status"] == "refused"
    assert client.post("/v1/check", content='{"given": "14/4", "key": 3.5}').json()["verdict"] == "wrong_form"
    assert [client.get(route).status_code for route in ("/v2/health/live", "/docs", "/openapi.json", "/nothing")] == [
        200,
        200,
        200,
        404,
    ]


@pytest.mark.parametrize(
    ("route", "body", "status", "message"),
    [
        ("solve", b"", 400, "not JSON"),
        ("solve", b'{"text": "\xff"}', 400, "not JSON"),
        ("solve", b'{"text": "\\ud800 5"}', 400, "not JSON"),
        ("solve", b"[" * 100_000, 400, "not JSON"),
        ("solve", b"[]", 422, "object"),
        ("solve", b"{}", 422, "text: Field required"),
        ("solve", b'{"text": 5}', 422, "text: Input should be a valid string"),
        ("solve", b'{"texts": ["a", null]}', 422, "texts.1"),
        ("solve", b'{"text": "a", "texts": []}', 422, "text: Extra"),
        ("solve", json.dumps({"texts": [""] * 1001}).encode(), 422, "at most 1000"),
        ("solve", b" " * (3 << 20), 413, "body is over"),
        ("solve", [b" " * (1 << 20)] * 3, 413, "body is over"),
        ("check", b'{"given": "1", "key": "apples"}', 422, "key can't be read"),
        ("check", b'{"given": "1", "key": 1e999}', 422, "key"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_body_gets_a_4xx_that_names_the_fault(client, route, body, status, message):
    response = client.post(f"/v1/{route}", content=body)
    assert (response.status_code, message in response.json()["error"]) == (status, True)


def test_overload_gets_503_and_waiting_requests_share_a_batch(solver):
    class Held:
        gate, batches = threading.Event(), []

        def solve_many(self, texts):
            self.gate.wait(30)
            self.batches.append(len(texts))
            return solver.solve_many(texts)

    async def flood():
        async with httpx.AsyncClient(
            transport=httpx.ASGITransport(create_app(Held(), queue=5)), base_url="http://test"
        ) as client:
            requests = [asyncio.create_task(client.post("/v1/solve", json={"text": CABBAGES})) for _ in range(8)]
            while sum(request.done() for request in requests) < 3:
                await asyncio.sleep(0.01)
            Held.gate.set()
            return [*await asyncio.gather(*requests), await client.post("/v1/solve", json={"text": CABBAGES})]

    responses = asyncio.run(flood())
    assert [(r.status_code, r.headers.get("Retry-After")) for r in responses] == [(200, None)] * 5 + [
        (503, "1")
    ] * 3 + [(200, None)]
    assert len(Held.batches) <= 3


def test_sigterm_finishes_what_was_accepted_and_no_text_is_logged():
    with running("--engine", "onnx") as (server, client), ThreadPoolExecutor(1) as pool:
        request = pool.submit(client.post, "/v1/solve", json={"texts": [CABBAGES] * 500})
        while "penjing_pending_texts 500" not in client.get("/metrics").text and not request.done():
            time.sleep(0.01)
        server.send_signal(signal.SIGTERM)
        assert [solution["answer"] for solution in request.result().json()["solutions"]] == ["1000"] * 500
        assert (server.wait(60), "白菜" in server.stderr.read()) == (0, False)


def test_a_taken_port_is_one_line_and_bench_loads_a_server(run, client):
    status, _, errors = run("serve", "--port", client.base_url.port)
    assert (status, errors.count("\n"), "can't listen" in errors) == (1, 1, True)
    result = json.loads(run("bench", "throughput", "--url", client.base_url, "--requests", 100, "--json")[1])
    assert (result["statuses"], result["answer_accuracy"] > 0.8) == ({"200": 100}, True)


def test_schemathesis_finds_no_5xx_and_no_response_outside_the_spec(client, tmp_path):
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    command = [
        "-m",
        "schemathesis.cli",
        "run",
        f"{client.base_url}/openapi.json",
        "--checks",
        checks,
        "--max-examples",
        "40",
        "--seed",
        "0",
    ]
    done = subprocess.run([sys.executable, *command], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-1000:]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_page_solves_checks_and_keeps_markup_as_text(client):
    from playwright.sync_api import expect, sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(locale="zh-CN")
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(str(client.base_url))
        page.fill("#text", text := f"🍎<img src=x onerror=alert()>{CABBAGES}")
        page.get_by_role("button", name="解题").click()
        expect(page.locator("#marked")).to_have_text(text)
        expect(page.locator("#marked mark")).to_have_text(["4", "250"])
        expect(page.locator("#answer")).to_have_text("1000 千克")
        expect(page.locator("#sentence")).to_have_text("答：一共运来1000千克。")
        expect(page.locator("#facts")).to_contain_text("ms")
        assert [page.locator(part).count() for part in ("img", "#steps li", "#tree text")] == [0, 1, 3]
        page.click("#language")
        for given, key, verdict in [
            ("一千", "", "same as the model"),
            ("999", "", "the model can err"),
            ("999", "1000", "Wrong"),
            ("4×250", "1000", "work it out"),
        ]:
            page.fill("#given", given)
            page.fill("#key", key)
            page.get_by_role("button", name="Check").click()
            expect(page.locator("#verdict")).to_contain_text(verdict)
        page.fill("#text", "38÷7=（ ）……（ ）")
        page.get_by_role("button", name="Solve").click()
        expect(page.locator("#answer")).to_have_text("5; 3")
        expect(page.locator("#steps li")).to_have_text(["38 ÷ 7 = 5……3"])
        assert all(url.startswith(str(client.base_url)) for url in requested)
