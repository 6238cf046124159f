"""Gitea's real API, read through a token login."""

import pytest

from support.gitea import PASSWORD, USER, running_gitea

RULE = """<Wiccap Name="Gitea" Url="URL/api/v1/user/repos">
  <Login Url="/api/v1/users/{env:GITEA_USER}/tokens">
    <Header Name="Authorization">Basic {env:GITEA_USER}:{env:GITEA_PASSWORD}</Header>
    <Body>{"name": "crawl-{nonce}", "scopes": ["read:user", "read:repository", "read:issue"]}</Body>
    <Token Json="sha1"/>
  </Login>
  <Header Name="Authorization">token {token}</Header>
  <Region Name="Repositories"><Record Name="Repository" Json="[*]">
    <Item Name="name" Json="name"/>
    <Region Name="Issues" Optional="True">
      <Mapping><Link Type="Dynamic" Template="{value}/issues?limit=10"><Locator Type="ByJson" Json="url"/></Link></Mapping>
      <Next><Link Type="Static">?limit=10&amp;page={page}</Link></Next>
      <Record Name="Issue" Json="[*]">
        <Item Name="number" Json="number"/>
        <Item Name="title" Json="title" TagFilter="Off"/>
        <Item Name="body" TagFilter="Off"><Mapping>
          <Link Type="Dynamic"><Locator Type="ByJson" Json="url"/></Link><Locator Type="ByJson" Json="body"/>
        </Mapping></Item>
        <Item Name="comments" Multiple="True" TagFilter="Off"><Mapping>
          <Link Type="Dynamic" Template="{value}/comments"><Locator Type="ByJson" Json="url"/></Link>
          <Locator Type="ByJson" Json="[*].body"/>
        </Mapping></Item>
      </Record>
    </Region>
  </Record></Region>
</Wiccap>"""


@pytest.mark.slow
def test_every_issue_is_read_exactly_also_in_a_private_repository(crawl):
    with running_gitea() as gitea:
        rule = RULE.replace("URL", gitea.url)
        run = crawl(rule, env={"GITEA_USER": USER, "GITEA_PASSWORD": PASSWORD})
        assert run.code == 0, run.log
        assert {each["name"]: each["Issues"] for each in run.tree["Repositories"]} == gitea.issues
        refused = crawl(rule, env={"GITEA_USER": USER, "GITEA_PASSWORD": "mistaken"})
        assert refused.code == 1
        assert "HTTP 401 Unauthorized. Check the user name and password." in refused.log
