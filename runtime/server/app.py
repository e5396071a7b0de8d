"""The routes."""

import asyncio
import base64
import hashlib
import json
import logging
import re
import time
from importlib import resources
from typing import Any, TypeVar

import prometheus_client as prometheus
import pydantic_core
from fastapi import FastAPI, Request, Response
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from ..marking.answers import check_answer
from ..marking.working import check_working
from ..solver import Solver
from ..text.quantities import find_quantities
from . import schemas
from .batching import Batcher, OverloadedError

_BODY_TIMEOUT_S = 30
_FAULTS: dict[int | str, dict[str, Any]] = {status: {"model": schemas.Fault} for status in (400, 408, 413, 422)}
Body = TypeVar("Body", bound=schemas.Body)
log = logging.getLogger("penjing")


class _Metrics:
    def __init__(self, batcher: Batcher) -> None:
        self.registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        prometheus.Gauge("penjing_pending_texts", "Texts waiting or being solved", registry=registry).set_function(
            lambda: batcher.pending
        )
        self.solutions = prometheus.Counter("penjing_solutions", "Solutions by status", ["status"], registry=registry)
        self.checks = prometheus.Counter("penjing_checks", "Checked answers by verdict", ["verdict"], registry=registry)
        self.rejected = prometheus.Counter(
            "penjing_rejected_requests", "Requests by their error's status", ["code"], registry=registry
        )
        buckets = [0.0005 * 2**power for power in range(14)]
        self.seconds = prometheus.Histogram(
            "penjing_solve_seconds", "From a request's body to its solutions", buckets=buckets, registry=registry
        )


def create_app(solver: Solver, queue: int = 4096, log_text: bool = False) -> FastAPI:
    app, batcher = FastAPI(title="Penjing", version="1", redoc_url=None), Batcher(solver, queue)
    metrics, page = _Metrics(batcher), (resources.files(__package__) / "page.html").read_text("utf-8")
    script = base64.b64encode(
        hashlib.sha256(re.findall("(?s)<script>(.*)</script>", page)[0].encode()).digest()
    ).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{script}'; style-src 'unsafe-inline'; "
        "connect-src 'self'; img-src data:"
    )

    @app.exception_handler(HTTPException)
    async def reject(_: Request, error: HTTPException) -> Response:
        metrics.rejected.labels(error.status_code).inc()
        return _json({"error": error.detail}, error.status_code, dict(error.headers or {}))

    @app.post(
        "/v1/solve",
        response_model=schemas.Solution | schemas.Solutions,
        responses=_FAULTS | {503: {"model": schemas.Fault, "description": "Overloaded; see Retry-After"}},
        openapi_extra=_takes(schemas.SolveOne, schemas.SolveMany),
    )
    async def solve(request: Request) -> Response:
        """Solve one text or many. A text that can't be solved is no error: its status is `refused`."""
        fields, start = await _read(request), time.perf_counter()
        body = _validate(schemas.SolveMany, fields) if "texts" in fields else _validate(schemas.SolveOne, fields)
        texts, key = (body.texts, None) if isinstance(body, schemas.SolveMany) else ([body.text], body.key)
        try:
            solutions = await batcher.solve(texts, key, body.relations)
        except OverloadedError:
            raise HTTPException(503, "the queue is full; try again shortly", {"Retry-After": "1"}) from None
        metrics.seconds.observe(seconds := time.perf_counter() - start)
        for text, solution in zip(texts, solutions, strict=True):
            metrics.solutions.labels(solution.status).inc()
            if log_text:
                log.info("%r: %s, %s", text[:2000], solution.status, solution.equation)
        results = [solution.to_dict(relations=body.relations, language=body.language) for solution in solutions]
        headers = {"Server-Timing": f"solve;dur={1000 * seconds:.2f}"}
        if isinstance(body, schemas.SolveMany):
            return _json({"solutions": results}, 200, headers)
        if body.quantities:
            found = find_quantities(body.text) if solutions[0].status != "refused" else []
            results[0]["quantities"] = [{"value": str(q.value), "text": q.text, "span": q.span} for q in found]
        return _json(results[0], 200, headers)

    @app.post("/v1/check", response_model=schemas.Verdict, responses=_FAULTS, openapi_extra=_takes(schemas.CheckAnswer))
    async def check(request: Request) -> Response:
        """Mark a pupil's answer against a key. No model is involved."""
        body = _validate(schemas.CheckAnswer, await _read(request))
        try:
            result = check_answer(body.given, body.key)
        except ValueError as error:
            raise HTTPException(422, str(error)) from None
        metrics.checks.labels(result.verdict).inc()
        return _json(result.to_dict())

    @app.post(
        "/v1/check/working",
        response_model=schemas.WorkingVerdict,
        responses=_FAULTS,
        openapi_extra=_takes(schemas.CheckWorking),
    )
    async def check_steps(request: Request) -> Response:
        """Check a pupil's written steps in exact arithmetic, and name the first wrong line. No model is involved."""
        body = _validate(schemas.CheckWorking, await _read(request))
        try:
            result = await asyncio.to_thread(check_working, body.lines, body.key)
        except ValueError as error:
            raise HTTPException(422, str(error)) from None
        metrics.checks.labels(result.verdict).inc()
        return _json(result.to_dict())

    @app.get("/v2/health/live")
    async def live() -> dict[str, bool]:
        return {"live": True}

    @app.get("/v2/health/ready")
    async def ready() -> dict[str, bool]:
        """The port opens only once the model is loaded, and closes at SIGTERM."""
        return {"ready": True}

    @app.get("/metrics", include_in_schema=False)
    async def scrape() -> Response:
        return Response(prometheus.generate_latest(metrics.registry), media_type=prometheus.CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def root() -> Response:
        return Response(page, media_type="text/html", headers={"Content-Security-Policy": policy})

    return app


def _takes(*bodies: type[schemas.Body]) -> dict[str, Any]:
    """Bodies are read here and not by FastAPI, so that their size is bounded and any content type will do."""
    choices = [body.model_json_schema() for body in bodies]
    schema = {"oneOf": choices} if len(choices) > 1 else choices[0]
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


async def _read(request: Request) -> dict[str, Any]:
    too_large, body = HTTPException(413, f"the body is over {schemas.MAX_BODY_BYTES} bytes"), bytearray()
    if int(request.headers.get("content-length", 0)) > schemas.MAX_BODY_BYTES:
        raise too_large
    try:
        async with asyncio.timeout(_BODY_TIMEOUT_S):
            async for chunk in request.stream():
                body += chunk
                if len(body) > schemas.MAX_BODY_BYTES:
                    raise too_large
        fields = pydantic_core.from_json(bytes(body).removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "the body did not arrive whole") from None
    except ValueError as error:
        raise HTTPException(400, f"the body is not JSON in UTF-8: {error}") from None
    if not isinstance(fields, dict):
        raise HTTPException(422, "the body must be a JSON object")
    return fields


def _validate(schema: type[Body], fields: dict[str, Any]) -> Body:
    try:
        return schema.model_validate(fields)
    except ValidationError as invalid:
        faults = (f"{'.'.join(map(str, error['loc']))[:80]}: {error['msg']}" for error in invalid.errors()[:3])
        raise HTTPException(422, "; ".join(faults)) from None


def _json(content: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(json.dumps(content, ensure_ascii=False, separators=(",", ":")), status, headers, "application/json")
