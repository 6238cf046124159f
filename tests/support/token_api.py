"""An API whose tokens expire, and which echoes them wherever it can."""

import json
import threading

from support import Reply

PASSWORD = 'p&ss "wörd" \\n{x}'
ENV = {"API_PASSWORD": PASSWORD}
MARK = "tok3n"  # Every token begins with it.
BODY = '<Body>{"password": "{env:API_PASSWORD}"}</Body>'


def json_reply(content, status=200, **headers):
    return Reply(json.dumps(content), status, {"Content-Type": "application/json", **headers})


class TokenApi:
    """A token is good for `uses` requests. `after` is called with each request for a product."""

    def __init__(self, serve, products=12, uses=999, forbidden=()):
        self.products, self.uses, self.forbidden = products, uses, forbidden
        self.uses_left, self.lock = {}, threading.Lock()
        self.after = lambda request: None
        self.site = serve({"/token": self.log_in, "*": self.page})

    def log_in(self, request):
        if "Authorization" in request.headers or json.loads(request.body) != {"password": PASSWORD}:
            return json_reply({"error": "wrong"}, 401)
        with self.lock:
            token = f"{MARK}.{len(self.uses_left)}/a+b="
            self.uses_left[token] = self.uses
        return json_reply({"access_token": token, "ok": False}, **{"Set-Cookie": f"jwt={token}"})

    def page(self, request):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        with self.lock:
            if (
                not self.uses_left.get(token)
                or request.query.get("t", token) != token
                or request.path in self.forbidden
            ):
                return json_reply({"error": f"{token} has expired"}, 401)
            self.uses_left[token] -= 1
        if request.path == "/":
            echo = token.replace("/", "%2f").replace("+", "%2b")
            return json_reply([{"url": f"/p/{number}?t={echo}", "seen": token} for number in range(self.products)])
        self.after(request)
        return json_reply({"title": f"{request.path} for {token}"})

    def rule(self, token="access_token"):
        return f"""<Wiccap Name="T" Url="{self.site.url}/">
          <Login Url="/token">{BODY}<Token Json="{token}"/></Login>
          <Header Name="Authorization">Bearer {{token}}</Header>
          <Region Name="All"><Record Name="P" Json="[*]"><Item Name="seen" Json="seen"/>
            <Section Name="Page">
              <Mapping><Link Type="Dynamic"><Locator Type="ByJson" Json="url"/></Link></Mapping>
              <Item Name="title" Json="title"/><Item Name="again" Value="{{item:seen}}"/>
            </Section>
          </Record></Region>
        </Wiccap>"""

    def records(self):
        pages = [{"title": f"/p/{number} for ***", "again": "***"} for number in range(self.products)]
        return [{"seen": "***", "Page": page} for page in pages]
