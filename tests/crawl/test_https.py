"""Plain and rendered requests under a private authority, and through a proxy."""

import shutil
from urllib.parse import quote

import pytest
from cryptography.hazmat.primitives.serialization import Encoding
from scrapy.settings import Settings

from support import Reply
from support.secure import Authority, Proxy
from wiccap_scrapy.crawl.tls import own_authorities
from wiccap_scrapy.errors import BadUsage

PAGES = {
    "/": "<li>page</li><script src=/a.js></script>",
    "/a.js": Reply("document.write('<li>script')", headers={"Content-Type": "text/javascript"}),
}
PASSWORD = "p@ss:w/rd"
rendered_too = pytest.mark.parametrize("render", [False, pytest.param(True, marks=pytest.mark.slow)])


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path)


@pytest.fixture
def site(serve, authority):
    return authority.secure(serve(PAGES))


@pytest.fixture
def read(crawl, require):
    def run(site, render, *arguments, **env):
        if render:
            require(shutil.which("chromium"), "chromium")
        rule = (
            f'<Wiccap Name="T" Url="{site.url}/" Render="{render}"><Item Name="v" Css="li" Multiple="True"/></Wiccap>'
        )
        return crawl(rule, *arguments, env=env)

    return run


def whole(render):
    return {"v": ["page", "script"] if render else ["page"]}


def test_an_unknown_authority_is_refused_with_advice(site, read):
    run = read(site, False)
    assert (run.code, site.seen) == (1, [])
    assert "set WDM_CA_FILE" in run.errors[0]["reason"]


@rendered_too
def test_the_authorities_of_the_file_and_of_the_system_are_both_trusted(serve, site, authority, read, tmp_path, render):
    system = Authority(tmp_path, "system")
    for each in (site, system.secure(serve(PAGES))):
        run = read(each, render, f"-sWDM_CA_FILE={authority.file.name}", SSL_CERT_FILE=str(system.file))
        assert (run.code, run.tree) == (0, whole(render)), run.log


@rendered_too
def test_a_trusted_authority_does_not_excuse_a_wrong_name(serve, authority, read, render):
    wrong = authority.secure(serve(PAGES), "127.0.0.2")
    page = authority.secure(serve({"/": f"<li>page</li><script src={wrong.url}/a.js></script>"})) if render else wrong
    run = read(page, render, f"-sWDM_CA_FILE={authority.file}")
    assert wrong.seen == []
    assert "for another host" in run.log, run.log


def test_the_store_of_macos_and_windows_is_read(site, authority, read, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import pathlib, wassima, wiccap_scrapy.crawl.tls as tls\ntls._HAS_OWN_STORE = True\n"
        f"wassima.register_ca(pathlib.Path({str(authority.file)!r}).read_text())"
    )
    run = read(site, False, PYTHONPATH=str(tmp_path))
    assert (run.code, run.tree) == (0, whole(False)), run.log


def test_the_file_is_read_as_people_save_it(authority, tmp_path):
    pem, der, file = authority.file.read_bytes(), authority.certificate.public_bytes(Encoding.DER), tmp_path / "ca"
    settings = Settings({"WDM_CA_FILE": file})
    for content, count in [(der, 1), (b"\xef\xbb\xbf" + pem.replace(b"\n", b"\r\n"), 1), (b"# Ours\n" + pem * 2, 2)]:
        file.write_bytes(content)
        assert own_authorities(settings) == [der] * count
    for content in (b"", b"text", pem[:200]):
        file.write_bytes(content)
        with pytest.raises(BadUsage, match="holds no certificate"):
            own_authorities(settings)


def test_a_missing_file_is_named_before_any_fetch(site, read):
    run = read(site, False, "-sWDM_CA_FILE=nowhere.pem")
    assert (run.code, "WDM_CA_FILE=nowhere.pem can't be read" in run.log, site.seen) == (2, True, []), run.log


@rendered_too
@pytest.mark.parametrize("login", [None, f"user:{PASSWORD}"])
def test_every_request_goes_through_the_proxy(site, authority, read, render, login):
    ports = []
    site.server.verify_request = lambda _, address: ports.append(address[1]) or True
    with Proxy(site, login) as proxy:
        user = f"user:{quote(PASSWORD, safe='')}@" if login else ""
        url = f"http://{user}127.0.0.1:{proxy.server_port}"
        run = read(site, render, f"-sWDM_CA_FILE={authority.file}", https_proxy=url, no_proxy="")
    assert (run.code, run.tree) == (0, whole(render)), run.log
    assert set(ports) <= proxy.ports
    assert not any("Proxy-Authorization" in request.headers for request in site.seen)


def test_a_wrong_proxy_password_is_named_and_not_shown(site, authority, read):
    with Proxy(site, f"user:{PASSWORD}") as proxy:
        run = read(site, False, https_proxy=f"http://user:mistaken@127.0.0.1:{proxy.server_port}", no_proxy="")
    assert (run.code, site.seen) == (1, [])
    assert ("407" in run.errors[0]["reason"], "mistaken" in run.log) == (True, False), run.log
