import pytest

from support import Reply

TEAS = {"Assam": "4.50", "Sencha": "6.20", "Oolong": "7.10", "Rooibos": "3.90", "Darjeeling": "8.40"}
ORIGINS = dict(zip(TEAS, ["India", "Japan", "Taiwan", "South Africa", "Nepal"], strict=True))
RULE = """<Wiccap Name="Shop" Url="{url}/">
  <Param Name="shelf" Default="none"/>
  <Item Name="shelf" Value="{{shelf}}"/>
  <Region Name="Teas"><Record Name="Tea" Css="li">
    <Item Name="name" Css="a"/>
    <Section Name="details" Follow="a"><Item Name="origin" Css="dd"/></Section>
  </Record></Region>
</Wiccap>"""


@pytest.fixture
def pages():
    row = '<li class="tea"><a href="/tea/{0}">{0}</a> <b class="price">£{1}</b></li>'
    rows = "".join(row.format(*tea) for tea in TEAS.items())
    detail = "<title>{0}</title><main><h1>{0}</h1><dl><dt>Origin</dt><dd>{1}</dd></dl></main>"
    details = {f"/tea/{name}": detail.format(name, origin) for name, origin in ORIGINS.items()}
    return {"/": f"<title>Teas</title><main><h1>Teas</h1><ul>{rows}</ul></main>", "/gone": Reply("", 410), **details}


@pytest.fixture
def shop(serve, pages, tmp_path, monkeypatch):
    """A site, and an empty working folder."""
    monkeypatch.chdir(tmp_path)
    site = serve(pages)
    site.rule = RULE.format(url=site.url)
    site.origins = ORIGINS
    site.quick = {"AUTOTHROTTLE_ENABLED": False, "DOWNLOAD_DELAY": 0, "RETRY_ENABLED": False}
    return site
