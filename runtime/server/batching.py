"""A bounded queue in front of the solver. Requests that wait while it works are then solved together."""

import asyncio
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from ..marking.answers import Key
from ..solution import Solution
from ..solver import Solver

_BATCH = 256  # texts


class OverloadedError(Exception):
    """The queue is full."""


class _Job(NamedTuple):
    texts: list[str]
    key: Key | None
    relations: bool
    result: "asyncio.Future[list[Solution]]"


class Batcher:
    """No request waits for others to come: a batch is whatever arrived during the last one."""

    def __init__(self, solver: Solver, capacity: int) -> None:
        self._solver, self._capacity = solver, capacity
        self._jobs: deque[_Job] = deque()
        self._worker: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, "solver")
        self.pending = 0  # texts, waiting or being solved

    async def solve(self, texts: list[str], key: Key | None, relations: bool = False) -> list[Solution]:
        if self.pending and self.pending + len(texts) > self._capacity:
            raise OverloadedError
        job = _Job(texts, key, relations, asyncio.get_running_loop().create_future())
        self.pending += len(texts)
        self._jobs.append(job)
        self._worker = self._worker or asyncio.create_task(self._work())
        return await job.result

    async def _work(self) -> None:
        while self._jobs:
            jobs, size = list[_Job](), 0
            while self._jobs and size < _BATCH:
                jobs.append(self._jobs.popleft())
                size += len(jobs[-1].texts)
            outcome = asyncio.get_running_loop().run_in_executor(self._thread, self._solve, jobs)
            await asyncio.wait([outcome])
            self.pending -= size
            for index, job in enumerate(jobs):
                if job.result.cancelled():
                    continue
                if failure := outcome.exception():
                    job.result.set_exception(failure)
                else:
                    job.result.set_result(outcome.result()[index])
        self._worker = None

    def _solve(self, jobs: list[_Job]) -> list[list[Solution]]:
        plain = iter(self._solver.solve_many([text for job in jobs if job.key is None for text in job.texts]))
        results = [
            [next(plain) if job.key is None else self._solver.solve(text, key=job.key) for text in job.texts]
            for job in jobs
        ]
        for job, solutions in zip(jobs, results, strict=True):
            for solution in solutions if job.relations else ():
                solution.to_dict(relations=True)  # found here, so that the event loop only reads them
        return results
