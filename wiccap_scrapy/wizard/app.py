"""Puts the web app together."""

from functools import partial
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from wiccap_scrapy.page.page import PageError
from wiccap_scrapy.rule.errors import RuleError
from wiccap_scrapy.rule.tree import EditError
from wiccap_scrapy.wizard.assistant_routes import copy_routes, row_routes
from wiccap_scrapy.wizard.background_routes import Background
from wiccap_scrapy.wizard.crawl_routes import crawl_router
from wiccap_scrapy.wizard.crawling import Crawls
from wiccap_scrapy.wizard.file_routes import file_routes
from wiccap_scrapy.wizard.form_routes import form_routes
from wiccap_scrapy.wizard.guards import Guards
from wiccap_scrapy.wizard.page_routes import browserless_routes, page_routes
from wiccap_scrapy.wizard.pages import PageStore
from wiccap_scrapy.wizard.routes import assisting, browsing, editing, repairing
from wiccap_scrapy.wizard.routing import router
from wiccap_scrapy.wizard.session import Session
from wiccap_scrapy.wizard.source_routes import source_routes
from wiccap_scrapy.wizard.view_routes import view_router

_STATIC = Path(__file__).with_name("static")


def create_app(session: Session, store: PageStore, token: str) -> FastAPI:
    """Whoever serves it closes `store` and `app.state.crawls` afterwards."""
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.crawls = Crawls(store)
    app.add_middleware(Guards, token=token, view_key=store.view_key)
    app.include_router(crawl_router(session, app.state.crawls))
    groups = (browsing, editing, assisting, repairing, source_routes, file_routes, page_routes, browserless_routes)
    background = Background(session)
    app.include_router(router(session, *groups, copy_routes, row_routes, form_routes, background.routes))
    app.include_router(background.router())
    app.include_router(view_router(store))
    base = f"/t/{token}/static"
    app.mount(base, StaticFiles(directory=_STATIC))
    for kind in (EditError, PageError, RuleError, RequestValidationError):
        app.add_exception_handler(kind, partial(_explain, store))

    @app.get("/")
    def index() -> HTMLResponse:
        return HTMLResponse((_STATIC / "index.html").read_text("utf-8").replace("__BASE__", base))

    return app


def _explain(store: PageStore, _request: Request, error: Exception) -> JSONResponse:
    text = str(error)
    if isinstance(error, RequestValidationError):
        text = " ".join(f"{problem['loc'][-1]}: {problem['msg']}." for problem in error.errors())
    return JSONResponse({"error": store.connection.masked(text).encode(errors="replace").decode()}, 400)
