"""/api/crawl: starts, watches and cancels the test crawl, and hands over its data."""

import re
from typing import Any, Literal

from fastapi import APIRouter
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from wiccap_scrapy.rule.tree import EditError
from wiccap_scrapy.wizard.crawling import Crawls
from wiccap_scrapy.wizard.session import Session

DEFAULT_PAGES = 100
MAX_PAGES = 10_000


class _Start(BaseModel):
    max_pages: int | None = Field(None, ge=1, le=MAX_PAGES)


def crawl_router(session: Session, crawls: Crawls) -> APIRouter:
    router = APIRouter(prefix="/api/crawl")

    @router.post("")
    def start(body: _Start | None = None) -> dict[str, Any]:
        with session.lock:
            session.end_typing()
            version = session.now
        crawls.start(version, (body and body.max_pages) or DEFAULT_PAGES)
        return crawls.state(version)

    @router.get("")
    def state() -> dict[str, Any]:
        crawls.keep_only(session.now)
        return crawls.state(session.now)

    @router.post("/cancel")
    def cancel() -> dict[str, Any]:
        if crawl := crawls.of(session.now):
            crawl.cancel()
        return crawls.state(session.now)

    @router.get("/data")
    def data(format: Literal["json", "xml", "csv", "jsonl"] = "json") -> FileResponse:
        crawl = crawls.of(session.now)
        if not crawl or not crawl.state()["has_data"] or not (path := crawl.data(format)):
            raise EditError("There is no data to download. Run a test crawl, and wait for it to end.")
        stem = re.sub(r"[^\w-]+", "-", crawl.name).strip("-") or "data"
        part = "" if crawl.state()["status"] == "done" else ".partial"
        return FileResponse(path, filename=f"{stem}{part}.{format}")

    return router
