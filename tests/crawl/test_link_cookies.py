"""A Link's own Cookie header."""

import pytest

from support import Reply, redirect


def section(name, url, cookie=None, inside=""):
    header = f'<Header Name="cookie">{cookie}</Header>' if cookie else ""
    link = f'<Mapping><Link Type="Static">{url}{header}</Link></Mapping>'
    return f'<Section Name="{name}">{link}<Item Name="v" Css="p"/>{inside}</Section>'


@pytest.mark.parametrize(("has_jar", "jar"), [(True, "site=1; "), (False, "")])
def test_it_reaches_its_own_link_and_host_only(serve, crawl, tmp_path, has_jar, jar):
    (tmp_path / "sitecustomize.py").write_text("import socket\nsocket.gethostbyname = lambda name: '127.0.0.1'\n")
    site = serve({"/": Reply("", headers={"Set-Cookie": "site=1"})})
    url = site.url.replace("127.0.0.1", "shop.test")
    site.pages |= {
        "/same": redirect("/deep/echo"),
        "/sub": redirect(url.replace("shop", "cdn.shop") + "/sub-echo"),
        "/other": redirect(url.replace("shop", "other") + "/other-echo"),
        "*": lambda request: f"<p>[{request.headers.get('Cookie', '')}]",
    }
    sections = [
        section("own", "/echo", "lang=en; t=a=b", section("after", "/after")),
        section("wins", "/echo", "site=2"),
        *(section(name, f"/{name}", "sid={env:SID}") for name in ("same", "sub", "other")),
    ]
    run = crawl(
        f'<Wiccap Name="T" Url="{url}/" Hosts="other.test">{"".join(sections)}</Wiccap>',
        f"-sCOOKIES_ENABLED={has_jar}",
        env={"SID": "opensesame", "PYTHONPATH": str(tmp_path), "no_proxy": "*"},
    )
    assert run.code == 0, run.log
    assert [run.tree[name]["v"] for name in ("own", "wins")] == [f"[{jar}lang=en; t=a=b]", "[site=2]"]
    assert run.tree["own"]["after"]["v"] == f"[{jar[:-2]}]"
    assert {"/sub-echo", "/other-echo"} < set(site.targets)
    given = {request.path for request in site.seen if "sid=opensesame" in request.headers.get("Cookie", "")}
    assert given == {"/same", "/deep/echo", "/sub", "/other"}
