"""Everything that the service answers over HTTP."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from prometheus_client import CollectorRegistry, generate_latest

from netcartography.report.live import live_page
from netcartography.service.access import refusal
from netcartography.service.api import api
from netcartography.service.health import Health, health_of
from netcartography.service.metrics import Metrics
from netcartography.service.service import Service

HEADERS = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-cache"}


def web_app(service: Service, token: str | None, *, simulated: bool = False) -> FastAPI:
    # FastAPI's own pages of documentation load their scripts from the internet.
    app = FastAPI(title="netcarto watch", version=version("netcartography"), docs_url=None, redoc_url=None)
    app.include_router(api(service))
    registry, page = CollectorRegistry(), live_page(simulated=simulated, probed=service.delays is not None)
    registry.register(Metrics(service))

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response = refusal(request, token) or await answer(request)
        response.headers.update(HEADERS)
        return response

    @app.get("/healthz", responses={503: {"model": Health}})
    def health(response: Response) -> Health:
        """The status is 200 while the state is `ok` or `learning`, and otherwise 503."""
        found = health_of(service.watcher)
        response.status_code = 200 if found.state in ("ok", "learning") else 503
        return found

    @app.get("/metrics", include_in_schema=False)
    def metrics() -> Response:
        return Response(generate_latest(registry), media_type="text/plain; version=0.0.4; charset=utf-8")

    @app.get("/", include_in_schema=False)
    def index() -> HTMLResponse:
        return HTMLResponse(page)

    @app.get("/page/status", include_in_schema=False)
    def page_status() -> dict[str, object]:
        view = service.view
        return health_of(service.watcher).model_dump() | {"drawn": view and view.snapshot.newest}

    @app.get("/page/data", include_in_schema=False)
    def page_data() -> Response:
        view = service.view
        return Response(view.page_data, media_type="text/plain") if view else Response(status_code=503)

    return app
