"""Loading a running server with one text a request."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import aiohttp

from penjing.runtime.banks import Row
from penjing.runtime.marking.answers import agree

from .statistics import milliseconds


def load(url: str, rows: Sequence[Row], clients: int, requests: int) -> dict[str, Any]:
    try:
        return asyncio.run(_load(url.rstrip("/").removesuffix("/v1/solve") + "/v1/solve", rows, clients, requests))
    except (aiohttp.ClientError, TimeoutError) as error:
        raise OSError(f"the server at {url} did not answer: {error!r}") from None


async def _load(route: str, rows: Sequence[Row], clients: int, requests: int) -> dict[str, Any]:
    seconds, statuses, right = list[float](), Counter[int](), list[bool]()

    async def client(session: aiohttp.ClientSession, turns: Iterator[int]) -> None:
        for turn in turns:
            row, start = rows[turn % len(rows)], time.perf_counter()
            async with session.post(route, json={"text": row.text}) as response:
                answer = (await response.json())["answer"] if response.status == 200 else None
            seconds.append(time.perf_counter() - start)
            statuses[response.status] += 1
            right.append(answer is not None and agree(Fraction(answer), row.answer))

    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=clients), timeout=aiohttp.ClientTimeout(60)
    ) as session:
        turns, start = iter(range(requests)), time.perf_counter()
        await asyncio.gather(*(client(session, turns) for _ in range(clients)))
        elapsed = time.perf_counter() - start
    return {
        "clients": clients,
        "requests": requests,
        "requests_per_s": round(statuses[200] / elapsed),
        "latency_ms": milliseconds(seconds),
        "statuses": {str(status): count for status, count in statuses.items()},
        "answer_accuracy": round(sum(right) / requests, 4),
    }
