"""A shop in the styles of today's sites: compiled Tailwind or CSS modules, with stretched links and overlays."""

import json

from support.web_server import Reply

NAMES = [
    f"{tea} {grade}" for grade in ("Pekoe", "Bud", "Leaf", "Dust") for tea in ("Assam", "Sencha", "Oolong", "Mate")
]
TEAS = [{"id": n, "name": name, "price": f"${n + 3}.{n * 5 + 10}"} for n, name in enumerate(NAMES[:14])]
PER_PAGE = 4
PICTURE = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="160" height="60"><rect width="160" height="60" fill="teal"/></svg>'
)

STYLES = r"""@layer base{*,::before,::after{box-sizing:border-box;margin:0;padding:0}a{color:inherit}img{display:block}}
@layer utilities{.relative{position:relative}.absolute{position:absolute}.fixed{position:fixed}.sticky{position:sticky}
.inset-0{inset:0}.inset-x-0{left:0;right:0}.top-0{top:0}.bottom-0{bottom:0}.z-50{z-index:50}.flex{display:flex}
.grid{display:grid}.grid-cols-2{grid-template-columns:repeat(2,minmax(0,1fr))}.gap-4{gap:1rem}.p-4{padding:1rem}
.p-8{padding:2rem}.m-auto{margin:auto}.border{border:1px solid #ddd}.bg-white{background:#fff}.opacity-0{opacity:0}
.bg-black\/50{background:rgb(0 0 0/.5)}.overflow-hidden{overflow:hidden}.text-gray-500{color:#6b7280}
.pointer-events-none{pointer-events:none}.select-none{user-select:none}.font-semibold{font-weight:600}
.after\:absolute::after{content:"";position:absolute}.after\:inset-0::after{inset:0}
.sr-only{position:absolute;width:1px;height:1px;overflow:hidden;clip:rect(0,0,0,0);white-space:nowrap}}
.Card_root__x7Kq2{position:relative;padding:16px;border:1px solid #ddd}.Card_price__9fLm1{color:#6b7280}
.Card_link__Zp03a::before{content:"";position:absolute;inset:0;z-index:1}
.lazyload{opacity:0;transition:opacity .3s}[data-aos]{opacity:0;transform:translateY(100px);pointer-events:none}
[x-cloak],[v-cloak]{display:none!important}"""

_IMAGE = '<img class="lazyload" data-src="/{id}.svg" alt="" width="160" height="60">'
_PRICE = '<p class="text-gray-500">Only {price} today</p>'
# Each card's link is stretched over the whole card in another way.
CARDS = {
    "pseudo-element": f'<li class="relative border p-4">{_IMAGE}<h3 class="font-semibold">'
    f'<a class="after:absolute after:inset-0" href="/tea/{{id}}">{{name}}</a></h3>{_PRICE}</li>',
    "span": f'<li class="relative border p-4 select-none">{_IMAGE}<h3 class="font-semibold">'
    f'<a href="/tea/{{id}}"><span class="absolute inset-0"></span>{{name}}</a></h3>{_PRICE}</li>',
    "empty link": f'<li class="relative border p-4">{_IMAGE}<h3 class="font-semibold">{{name}}</h3>{_PRICE}'
    '<a class="absolute inset-0" href="/tea/{id}"><span class="sr-only">View</span></a></li>',
    "modules": f'<li class="Card_root__x7Kq2" data-aos="fade-up">{_IMAGE}<h3><a class="Card_link__Zp03a" '
    'href="/tea/{id}">{name}</a></h3><p class="Card_price__9fLm1">Only {price} today</p></li>',
}
CONSENT = """<div class="fixed inset-0 z-50 flex bg-black/50"><div class="m-auto bg-white p-8"><h2>Your privacy</h2>
<p>We and our partners store cookies.</p><button>Agree</button></div></div>"""
BOTTOM_BAR = '<div class="fixed inset-x-0 bottom-0 z-50 bg-white p-8">Get our newsletter <button>Close</button></div>'
PRELOADER = '<div class="fixed inset-0 z-50 bg-white"></div>'


def document(main, after="", body=""):
    return f"""<!doctype html><html lang="en"><title>Teas</title><link rel="stylesheet" href="/app.css"><body {body}>
<header class="sticky top-0 z-50 bg-white p-4"><nav class="flex gap-4"><a href="/">Teas</a><a href="/about">About</a></nav>
</header><main class="p-4">{main}</main>{after}"""


def cards(teas, style="pseudo-element"):
    return f'<ul class="grid grid-cols-2 gap-4">{"".join(CARDS[style].format(**tea) for tea in teas)}</ul>'


def teas_on(number):
    return TEAS[(number - 1) * PER_PAGE : number * PER_PAGE]


def _common_pages():
    details = {f"/tea/{tea['id']}": document(f"<h1>{tea['name']}</h1><p>Lot {tea['id']}</p>") for tea in TEAS}
    pictures = {f"/{tea['id']}.svg": Reply(PICTURE, headers={"Content-Type": "image/svg+xml"}) for tea in TEAS}
    return details | pictures | {"/app.css": Reply(STYLES, headers={"Content-Type": "text/css"})}


def linked_shop(style="pseudo-element", after="", body=""):
    """Pages for a Site whose list is paged by links that look alike. `after` ends each page of the list."""

    def listing(request):
        number = int(request.query.get("page", 1))
        steps = [(text, to) for text, to in (("Previous", number - 1), ("Next", number + 1)) if to and teas_on(to)]
        pager = "".join(f'<a class="border p-4" href="/?page={to}">{text}</a>' for text, to in steps)
        return document(f'{cards(teas_on(number), style)}<div class="flex gap-4">{pager}</div>', after, body)

    return _common_pages() | {"/": listing}


_SCRIPT = """<script>let page = 0, busy = false, more = true;
const list = document.querySelector("ul"), control = document.querySelector("main > div > :last-child");
async function load(event) {
  event?.preventDefault();
  if (busy || !more) return;
  busy = true;
  const answer = await (await fetch(`/api/teas?page=${++page}`)).json();
  const rows = answer.teas.map(tea => CARD.replace(/{(\\w+)}/g, (_, name) => tea[name])).join("");
  list.innerHTML = (REPLACES ? "" : list.innerHTML) + rows;
  [busy, more] = [false, answer.has_more];
  if (!more && control) REPLACES ? control.disabled = true : control.remove();
}
if (control) control.onclick = load;
else onscroll = () => scrollY + innerHeight > document.body.scrollHeight - 50 && load();
load();</script>"""


def scripted_shop(control="", replaces=False, after=""):
    """Pages for a Site whose list comes from an API: by the last element of `control` or, with none, by scrolling."""

    def api(request):
        number = int(request.query.get("page", 1))
        answer = {"teas": [tea | {"url": f"/tea/{tea['id']}"} for tea in teas_on(number)]}
        answer["has_more"] = bool(teas_on(number + 1))
        return Reply(json.dumps(answer), headers={"Content-Type": "application/json"})

    script = _SCRIPT.replace("CARD", json.dumps(CARDS["pseudo-element"])).replace("REPLACES", json.dumps(replaces))
    tall = "" if control else "<style>li{height:500px}</style>"
    listing = document(f'{cards([])}<div class="flex gap-4">{control}</div>', tall + after + script)
    return _common_pages() | {"/": listing, "/api/teas": api}
