"""Serves page views and their assets, under a key that opens nothing else."""

import mimetypes
import re
from functools import partial

from fastapi import APIRouter, Request, Response
from w3lib.encoding import html_to_unicode

from wiccap_scrapy.engine.work import NoPage
from wiccap_scrapy.fetch.saved_site import Asset
from wiccap_scrapy.wizard.pages import PageStore
from wiccap_scrapy.wizard.styles import rewrite_css
from wiccap_scrapy.wizard.view import asset_address, view_of

_IMAGE_OR_FONT = re.compile(r"(?:image|font)/[a-z0-9.-]+|image/svg\+xml|application/(?:x-)?font-[a-z0-9-]+")
_UNTYPED = ("", "application/octet-stream", "binary/octet-stream", "text/plain")
_CHARSET = re.compile(rb'@charset "([\w-]+)"')
_KEPT = {"Cache-Control": "private, max-age=3600"}  # A reloaded page has a new id, and so new addresses.
_ASSET_HEADERS = _KEPT | {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox"}


def view_router(store: PageStore) -> APIRouter:
    router = APIRouter(prefix=f"/v/{store.view_key}/{{page_id}}")

    @router.get("/page")
    def page(page_id: str, request: Request) -> Response:
        own = f"http://{request.headers['host']}/v/{store.view_key}/{int(store.id_of(store.page(page_id)))}/ data:"
        policy = (
            f"default-src 'none'; style-src 'unsafe-inline' {own}; img-src {own}; font-src {own}; "
            "form-action 'none'; base-uri 'none'; frame-ancestors 'self'; sandbox allow-same-origin"
        )
        html = view_of(store.page(page_id)).encode(errors="replace")
        return Response(html, media_type="text/html", headers={"Content-Security-Policy": policy})

    @router.get("/style")
    def style(page_id: str, url: str) -> Response:
        page = store.page(page_id)
        asset = store.asset(page, url, "text/css,*/*;q=0.1")
        if isinstance(asset, NoPage) or _type_of(asset) != "text/css":
            return _missing(asset)
        declared = _CHARSET.match(asset.body)
        css = html_to_unicode(
            asset.content_type, asset.body, auto_detect_fun=lambda _: declared and declared[1].decode()
        )[1]
        css = rewrite_css(css, partial(asset_address, asset.url, page.site_root))
        return Response(css.encode(errors="replace"), media_type="text/css", headers=_ASSET_HEADERS)

    @router.get("/asset")
    def asset(page_id: str, url: str) -> Response:
        asset = store.asset(store.page(page_id), url, "image/*,*/*;q=0.8")
        if isinstance(asset, NoPage):
            return _missing(asset)
        if _IMAGE_OR_FONT.fullmatch(media_type := _type_of(asset)):
            return Response(asset.body, media_type=media_type, headers=_ASSET_HEADERS)
        return _missing(asset)

    return router


def _type_of(asset: Asset) -> str:
    declared = asset.content_type.partition(";")[0].strip().lower()
    if declared not in _UNTYPED:
        return declared
    return mimetypes.guess_type(re.split(r"[?#]", asset.url)[0])[0] or ""


def _missing(asset: Asset | NoPage) -> Response:
    reason = asset.reason if isinstance(asset, NoPage) else "This is not a stylesheet, an image or a font."
    return Response((reason or "").encode(errors="replace"), 404, _ASSET_HEADERS, "text/plain")
