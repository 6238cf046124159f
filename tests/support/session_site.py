"""A site that keeps the current record on its server, under a session cookie."""

import itertools
import threading
from http.cookies import SimpleCookie

from support.web_server import Reply, redirect

SCHOOLS = "abcd"
RULE = """<Wiccap Name="T" Url="{url}/">{login}<Region Name="Schools"><Record Name="School" Css="li">
  <Section Name="page" Follow="a" Session="Own" {render}>{inside}</Section>
</Record></Region></Wiccap>"""
STAFF = '<Item Name="staff" Follow="a.staff" Css="p"/>'
PUPILS = """<Region Name="Pupils" Next="a.next"><Record Name="Pupil" Css="b"><Item Name="name"/></Record></Region>"""
CLASSES = f"""<Region Name="Classes"><Record Name="Class" Css="li">
  <Section Name="page" Follow="a" Session="Own">{STAFF}</Section></Record></Region>"""
LOGIN = '<Login Url="/signin"><Form><Input Name="password">sesame</Input></Form></Login>'


class SessionSite:
    """`/open/NAME` makes a record the current one. `/staff` and `/next` show whichever that is.

    `before` and `after` are called with each request, and may return an answer in place of the true one.
    """

    def __init__(self, serve, starts_at_home=True, needs_login=False):
        self.starts_at_home, self.needs_login = starts_at_home, needs_login
        self.sessions = {}
        self.before = self.after = lambda request: None
        self._numbers, self._lock = itertools.count(), threading.Lock()
        self.site = serve({"*": self._answer})

    def rule(self, inside=STAFF, render=""):
        return RULE.format(url=self.site.url, inside=inside, render=render, login=LOGIN if self.needs_login else "")

    def _answer(self, request):
        if early := self.before(request):
            return early
        with self._lock:
            cookie = SimpleCookie(request.headers.get("Cookie", "")).get("sid")
            key = cookie.value if cookie and cookie.value in self.sessions else f"key{next(self._numbers)}x"
            is_new = key not in self.sessions
            reply = self._page(request, self.sessions.setdefault(key, {}))
            reply = reply if isinstance(reply, Reply) else Reply(reply)
            if is_new and (self.starts_at_home or request.path != "/"):
                reply.headers["Set-Cookie"] = f"sid={key}; Path=/; HttpOnly"
        return self.after(request) or reply

    def _page(self, request, session):
        if request.path == "/signin":
            session["user"] = session.get("user") or request.method == "POST"
            return redirect("/") if session["user"] else "<form method=post><input type=password name=password></form>"
        if self.needs_login and not session.get("user"):
            return redirect("/signin")
        if request.path == "/":
            options = "".join(f"<option>{name}</option>" for name in SCHOOLS)
            return _links(SCHOOLS) + f"<form method=post action=/open/><select name=q>{options}</select></form>"
        if request.path.startswith("/open/"):
            session.update(current=request.path[6:] or request.form["q"], page=1)
            return redirect("/record")
        name = session.get("current", "nobody")
        if request.path == "/staff":
            return Reply(f"<p>staff of {name}</p>", headers={"ETag": '"same"'})
        if request.path == "/next":
            session["page"] = session.get("page", 0) + 1
        more = "<a class=next href=/next>Next</a>" if session.get("page", 4) < 4 else ""
        classes = _links([f"{name}1", f"{name}2"])
        return f"<a class=staff href=/staff>Staff</a>{classes}<b>{name} {session.get('page')}</b>{more}"


def _links(names):
    return "".join(f"<li><a href=/open/{name}>{name}</a></li>" for name in names)


def pages_of(tree):
    return [school["page"] for school in tree["Schools"]]


def staff(name):
    return {"staff": f"staff of {name}"}


def pupils(name):
    return {"Pupils": [{"name": f"{name} {page}"} for page in (1, 2, 3, 4)]}


def classes(name):
    return {"Classes": [{"page": staff(f"{name}{number}")} for number in (1, 2)]}
