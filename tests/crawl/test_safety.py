"""What the spider does and refuses when the user has set nothing."""

import gzip
import json
import ssl
import sys
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from support import Reply
from wiccap_scrapy.page.page import MAX_ELEMENTS, MAX_PAGE_BYTES, Page, PageError, too_large

LIST = """<Wiccap Name="T" Url="{}"><Region Name="R"><Record Name="Row" Css="li">
  <Item Name="n" Css="a"/><Item Name="v" Follow="a" Css="h1"/></Record></Region></Wiccap>"""

COUNT_LISTENERS = """
import json, os, socket, stat

class Pipeline:
    def process_item(self, item):
        listening = 0
        for fd in map(int, os.listdir("/proc/self/fd")):
            if os.path.exists(f"/proc/self/fd/{fd}") and stat.S_ISSOCK(os.fstat(fd).st_mode):
                with socket.socket(fileno=os.dup(fd)) as own:
                    listening += own.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN)
        return {**item, "v": listening}
"""


def listing(*links):
    return "".join(f'<li><a href="{link}">x</a>' for link in links)


def outcomes(run):
    return [row["_errors"][0]["reason"] if "_errors" in row else row["v"] for row in run.tree["R"]]


def test_robots_txt_is_obeyed_under_an_honest_name_until_the_user_says_otherwise(serve, crawl):
    robots = Reply("User-agent: wiccap-scrapy\nDisallow: /private", headers={"Content-Type": "text/plain"})
    site = serve({"/robots.txt": robots, "/": listing("/private", "/open"), "*": "<h1>Page</h1>"})
    run = crawl(LIST.format(site.url))
    assert (run.code, outcomes(run), site.targets) == (1, ["Forbidden by robots.txt", "Page"], ["/", "/open"])
    assert {request.headers["User-Agent"].partition("/")[0] for request in site.seen} == {"wiccap-scrapy"}

    site.seen.clear()
    run = crawl(LIST.format(site.url), "-sROBOTSTXT_OBEY=False", "-sUSER_AGENT=mine")
    assert (run.code, outcomes(run)) == (0, ["Page", "Page"])
    assert [request.headers["User-Agent"] for request in site.seen] == ["mine"] * 3


def self_signed(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=127.0.0.1")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(private + certificate.public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


def test_a_self_signed_certificate_is_refused_until_the_user_accepts_it(serve, crawl, tmp_path):
    site = serve({"/": "<h1>Secure</h1>"})
    site.server.socket = self_signed(tmp_path / "site.pem").wrap_socket(site.server.socket, server_side=True)
    rule = f'<Wiccap Name="T" Url="{site.url.replace("http", "https")}/"><Item Name="v" Css="h1"/></Wiccap>'
    run = crawl(rule)
    assert (run.code, site.seen) == (1, [])
    assert "DOWNLOAD_VERIFY_CERTIFICATES=False" in run.errors[0]["reason"]
    assert "Traceback" not in run.log
    run = crawl(rule, "-sDOWNLOAD_VERIFY_CERTIFICATES=False")
    assert (run.code, run.tree) == (0, {"v": "Secure"})


@pytest.mark.skipif(sys.platform != "linux", reason="Reads /proc.")
@pytest.mark.parametrize(("settings", "listeners"), [((), 0), (("-sTELNETCONSOLE_ENABLED=True",), 1)])
def test_the_crawl_listens_on_no_port_unless_asked(serve, crawl, tmp_path, settings, listeners):
    (tmp_path / "mine.py").write_text(COUNT_LISTENERS)
    site = serve({"/": "<h1>Page</h1>"})
    rule = f'<Wiccap Name="T" Url="{site.url}/"><Item Name="v" Css="h1"/></Wiccap>'
    run = crawl(rule, "-sITEM_PIPELINES=" + json.dumps({"mine.Pipeline": 1}), *settings)
    assert run.tree == {"v": listeners}


def test_a_saved_site_cannot_link_out_of_its_folder(crawl, tmp_path):
    folder, outside = tmp_path / "site", tmp_path / "site-private.html"
    (folder / "sub").mkdir(parents=True)
    outside.write_text("<h1>Private</h1>")
    (folder / "sub" / "index.html").write_text("<h1>Inside</h1>")
    (folder / "big.html").write_text("<h1>Big</h1>" + " " * 5000)
    (folder / "link.html").symlink_to(outside)
    (folder / "up").symlink_to(tmp_path)
    (folder / "loop.html").symlink_to(folder / "loop.html")
    leaving = [f"../{outside.name}", f"%2e%2e/{outside.name}", f"/../{outside.name}", "link.html", f"up/{outside.name}"]
    leaving.append(outside.as_uri())
    absent = ["gone.html", "loop.html", "a%00b.html", "x" * 300]
    (folder / "index.html").write_text(listing("sub", "/sub/../sub/index.html", "big.html", *absent, *leaving))
    run = crawl(LIST.format("site/index.html"), "-sDOWNLOAD_MAXSIZE=4000")
    assert outcomes(run) == [
        "Inside",
        "Inside",
        too_large(4000),
        *["There is no such file in the saved site."] * len(absent),
        *[f"The link leads out of the saved site's folder, {folder}."] * len(leaving),
    ]


def test_a_page_past_the_size_limit_is_an_error_however_it_is_sent(serve, crawl):
    big = b"<h1>Big</h1>" + b" " * MAX_PAGE_BYTES
    site = serve(
        {
            "/": listing("/plain", "/gzip", "/small"),
            "/plain": Reply(big),
            "/gzip": Reply(gzip.compress(big, 1), headers={"Content-Encoding": "gzip"}),
            "/small": Reply(gzip.compress(b"<h1>Small</h1>"), headers={"Content-Encoding": "gzip"}),
        }
    )
    run = crawl(LIST.format(site.url))
    assert (run.code, outcomes(run)) == (1, [too_large(MAX_PAGE_BYTES)] * 2 + ["Small"])


def test_a_page_past_the_limit_of_elements_is_an_error_and_the_others_are_read(serve, crawl):
    pages = {"/at": "<h1>At</h1>" + "<i>1 < 2</i>" * 99, "/past": "<h1>Past</h1>" + "<i>x</i>" * 100}
    site = serve({"/": listing(*pages), **pages})
    run = crawl(LIST.format(site.url), "-sWDM_MAX_ELEMENTS=100")
    at, past = outcomes(run)
    assert (run.code, at) == (1, "At")
    assert "more than 100 elements" in past
    assert "WDM_MAX_ELEMENTS" in past


def test_millions_of_elements_are_refused_unparsed():
    with pytest.raises(PageError, match="more than 3,000,000 elements") as refusal:
        Page.from_bytes("", b"<p>" * (MAX_ELEMENTS + 1))
    assert refusal.value.code == "too_many_elements"
