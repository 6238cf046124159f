"""Django's admin site, with its own login, CSRF check, search form and pager."""

import subprocess
import sys

import pytest

PASSWORD = 'p&ss "wörd" 1'
TEAS = [{"name": f"{'Green' if n % 3 else 'Black'} tea & <{n:03}> é", "stock": n * 7} for n in range(60)]
MODELS = """
from django.db import models

class Tea(models.Model):
    name = models.CharField(max_length=50)
    stock = models.IntegerField()
"""
URLS = """
from django.contrib import admin
from django.urls import path
from shop.models import Tea

admin.site.register(Tea, list_display=["name"], search_fields=["name"], list_per_page=15, ordering=["id"])
urlpatterns = [path("admin/", admin.site.urls)]
"""
SERVER = f"""
import django
from django.conf import settings

CONTRIB = "django.contrib."
settings.configure(
    SECRET_KEY="for tests",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF="shop.urls",
    STATIC_URL="/static/",
    DATABASES={{"default": {{"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.db"}}}},
    PASSWORD_HASHERS=[CONTRIB + "auth.hashers.MD5PasswordHasher"],
    INSTALLED_APPS=["shop", *(CONTRIB + app for app in ("admin", "auth", "contenttypes", "sessions", "messages"))],
    MIDDLEWARE=[
        CONTRIB + "sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        CONTRIB + "auth.middleware.AuthenticationMiddleware",
        CONTRIB + "messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[{{
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {{"context_processors": [
            "django.template.context_processors.request", CONTRIB + "auth.context_processors.auth"
        ]}},
    }}],
)
django.setup()

from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.servers.basehttp import run
from django.core.wsgi import get_wsgi_application
from shop.models import Tea

call_command("migrate", run_syncdb=True, verbosity=0)
User.objects.create_superuser("admin", password={PASSWORD!r})
Tea.objects.bulk_create(Tea(**tea) for tea in {TEAS!r})
run("127.0.0.1", 0, get_wsgi_application(), threading=True, on_bind=lambda port: print(port, flush=True))
"""
RULE = """
<Wiccap Name="Admin" Url="SITE/admin/shop/tea/">
  <Login Url="/admin/login/?next=/admin/">
    <Form><Input Name="username">{env:NAME}</Input><Input Name="password">{env:PASSWORD}</Input></Form>
  </Login>
  <Region Name="Teas" Next=".paginator .this-page + a:not(.showall)">
    <Mapping><Link Type="Form"><Form><Input Name="q">green</Input></Form></Link></Mapping>
    <Record Name="Tea" Css="#result_list tbody tr">
      <Item Name="name" Label="Name"/>
      <Item Name="url" Type="Link" Css="a"/>
      <Item Name="stock" Follow="a" Css="#id_stock" Attr="value" As="Integer"/>
    </Record>
  </Region>
</Wiccap>"""


@pytest.fixture
def admin_site(tmp_path):
    project = tmp_path / "project"
    (project / "shop").mkdir(parents=True)
    for name, source in {"shop/__init__": "", "shop/models": MODELS, "shop/urls": URLS, "server": SERVER}.items():
        (project / f"{name}.py").write_text(source, encoding="utf-8")
    with (
        (project / "log").open("w") as log,
        subprocess.Popen([sys.executable, "server.py"], cwd=project, stdout=subprocess.PIPE, stderr=log) as server,
    ):
        try:
            port = server.stdout.readline().decode().strip()
            assert port, (project / "log").read_text()
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


@pytest.mark.slow
def test_the_rows_loaded_into_django_come_back(admin_site, crawl):
    rule = RULE.replace("SITE", admin_site)
    run = crawl(rule, env={"NAME": "admin", "PASSWORD": PASSWORD})
    assert run.code == 0, run.log
    assert "warning" not in run.log
    teas = run.tree["Teas"]
    urls = [tea.pop("url") for tea in teas]
    assert teas == [tea for tea in TEAS if "Green" in tea["name"]]
    assert urls[0].startswith(f"{admin_site}/admin/shop/tea/2/change/")

    run = crawl(rule, env={"NAME": "admin", "PASSWORD": "wrong"})
    assert (run.code, "The login form came back" in run.log) == (1, True)
