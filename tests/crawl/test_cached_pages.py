"""A page from Scrapy's HTTP cache keeps the time at which the site sent it."""

from support import Reply

RULE = """<Wiccap Name="Blog" Url="{}/">
  <Item Name="posted" Css="p" As="Date" Format="Relative"/><Item Name="seen" Value="{{page:fetched}}"/>
</Wiccap>"""


def test_relative_dates_of_a_cached_page_count_from_when_it_was_sent(serve, crawl, tmp_path):
    site = serve({"/": Reply("<p>2 days ago</p>", headers={"Date": "Tue, 10 Mar 2020 12:00:00 GMT"})})
    cache = ("-sHTTPCACHE_ENABLED=True", f"-sHTTPCACHE_DIR={tmp_path / 'cache'}")
    assert not crawl(RULE.format(site.url), *cache).tree["seen"].startswith("2020")
    assert crawl(RULE.format(site.url), *cache).tree == {"posted": "2020-03-08", "seen": "2020-03-10T12:00:00+00:00"}
    assert site.targets == ["/"]
