"""What a run does about the browser before it fetches anything."""

import shutil

import pytest

RULE = """<Wiccap Name="T" Url="%s"><Item Name="plain" Css="p"/>
<Section Name="app" Url="app.html" Render="True"><Item Name="v" Css="p"/></Section></Wiccap>"""


@pytest.fixture
def without_extra(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\nsys.modules['scrapy_playwright'] = sys.modules['playwright'] = None\n"
    )
    return {"PYTHONPATH": str(tmp_path)}


def test_what_is_missing_is_named_before_any_fetch(serve, crawl, tmp_path, without_extra):
    site = serve({})
    for arguments, env, advice in [
        ((), without_extra, "pip install '.[browser]'"),
        ((), {"PATH": str(tmp_path)}, "apt install chromium"),
        (("-s", "WDM_CHROMIUM=nowhere"), {}, "WDM_CHROMIUM=nowhere is not a program"),
    ]:
        run = crawl(RULE % site.url, *arguments, env=env)
        assert (run.code, advice in run.log, site.seen) == (2, True, []), run.log


def test_branches_without_render_need_no_browser(serve, crawl, without_extra):
    run = crawl(RULE % serve({"/": "<p>text"}).url, "-a", "select=plain", env=without_extra)
    assert (run.code, run.tree) == (0, {"plain": "text"}), run.log


def test_a_saved_site_is_not_rendered(crawl, tmp_path, require):
    require(shutil.which("chromium"), "chromium")
    for name in ("index.html", "app.html"):
        (tmp_path / name).write_text("<p>text")
    run = crawl(RULE % "index.html")
    assert (run.code, run.tree["plain"]) == (1, "text")
    assert "saved site can't be rendered" in run.errors[0]["reason"]
