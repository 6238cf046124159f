"""Sites of common kinds, each with the chains of values, from parent to child, that a rule for it must give."""

import random
from dataclasses import dataclass, field

WORDS = [
    "amber",
    "birch",
    "cedar",
    "delta",
    "ember",
    "fjord",
    "grove",
    "harbor",
    "island",
    "jasper",
    "kettle",
    "lantern",
    "meadow",
    "nectar",
    "orchid",
    "pebble",
    "quartz",
    "river",
    "saddle",
    "timber",
    "umber",
    "velvet",
    "willow",
    "yarrow",
    "zephyr",
]


@dataclass
class MadeUp:
    pages: dict = field(default_factory=dict)
    chains: list = field(default_factory=list)
    leaves: list = field(default_factory=list)  # Pages that a run must fetch exactly once.


def phrase(rng, count):
    return " ".join(rng.choices(WORDS, k=count)).capitalize()


def frame(title, main, menu=(), aside=""):
    links = [("/", "Home"), *menu, ("/about", "About"), ("/logout", "Log out"), ("/terms.pdf", "Terms")]
    return (
        f'<!doctype html><title>{title} | Example</title><body><header><a class="logo" href="/">Example</a><nav><ul>'
        + "".join(f'<li><a href="{url}">{text}</a></li>' for url, text in links)
        + f'</ul></nav></header><div class="page"><main>{main}</main><aside>{aside}</aside></div>'
        '<footer><p>All rights reserved.</p><a href="/about">Who we are</a> <a href="http://other.invalid/">Friends</a></footer>'
    )


def paged(site, url, title, cards, size, page_of):
    chunks = [cards[start : start + size] for start in range(0, len(cards), size)]
    for number, chunk in enumerate(chunks, 1):
        pager = "".join(f'<a href="{url}?page={n}">{n}</a> ' for n in range(2, len(chunks) + 1) if n != number)
        pager += f'<a class="next" href="{url}?page={number + 1}">Next</a>' * (number < len(chunks))
        main = f'<h1>{title}</h1><div class="listing">{"".join(chunk)}</div><div class="pagination">{pager}</div>'
        site.pages[url + f"?page={number}" * (number > 1)] = page_of(title, main)


def shop(seed=1):
    """Categories in the main menu, paging, sorting, and boxes of featured and related products."""
    rng, site = random.Random(seed), MadeUp()
    names = ["Tea", "Coffee", "Cocoa", "Cups", "Spoons"]
    menu = [(f"/category/{name.lower()}", name) for name in names]
    goods = [(n, rng.choice(names), f"{phrase(rng, 2)} {n}", rng.randint(300, 9000) / 100) for n in range(100, 170)]

    def card(good):
        url = f"/product/{good[0]}"
        return (
            f'<article class="product"><a href="{url}"><img src="/img/{good[0]}.jpg" alt=""></a><h3><a href="{url}">'
            f'{good[2]}</a></h3><p class="price">${good[3]:.2f}</p><a href="/cart?add={good[0]}">Add to cart</a></article>'
        )

    def page_of(title, main):
        return frame(title, main, menu)

    site.pages["/"] = page_of("Shop", f'<h1>Featured</h1><div class="featured">{"".join(map(card, goods[:8]))}</div>')
    site.pages["/about"] = page_of("About", f"<h1>About</h1><p>{phrase(rng, 40)}.</p>")
    for url, name in menu:
        sorting = f'<ul class="sort"><li><a href="{url}?sort=a">Cheapest</a><li><a href="{url}?sort=b">Newest</a></ul>'
        cards = [card(good) for good in goods if good[1] == name]
        paged(site, url, name, cards, 6, lambda title, main, sorting=sorting: page_of(title, sorting + main))
        site.pages[f"{url}?sort=a"] = site.pages[f"{url}?sort=b"] = site.pages[url]
    for number, category, name, price in goods:
        text, sku = phrase(rng, 14) + ".", f"SKU-{number}-{rng.choice(WORDS)}"
        site.pages[f"/product/{number}"] = page_of(
            name,
            f'<p class="crumbs"><a href="/">Home</a> / <a href="/category/{category.lower()}">{category}</a></p>'
            f'<h1>{name}</h1><p class="cost">${price:.2f}</p><div class="description">{text}</div><table><tr><th>Code'
            f"<td>{sku}<tr><th>Origin<td>{phrase(rng, 1)}</table><h2>Related</h2>"
            f'<div class="related">{"".join(map(card, rng.sample(goods, 4)))}</div>',
        )
        site.chains += [(category, name, price), (category, name, sku), (category, name, text)]
        site.leaves.append(f"/product/{number}")
    return site


def blog(seed=2):
    """A paged front page, with tags and recent posts as other ways to the same posts."""
    rng, site = random.Random(seed), MadeUp()
    posts = [(f"/posts/{n}-{rng.choice(WORDS)}", phrase(rng, 4), rng.sample(WORDS[:7], 2), n) for n in range(1, 27)]
    aside = "<h4>Recent</h4><ul class='recent'>" + "".join(f'<li><a href="{p[0]}">{p[1]}</a>' for p in posts[:4])
    aside += "</ul><ul class='cloud'>" + "".join(f'<li><a href="/tag/{t}">{t}</a>' for t in WORDS[:7]) + "</ul>"

    def page_of(title, main):
        return frame(title, main, aside=aside)

    def tags(post):
        return '<p class="tags">' + " ".join(f'<a href="/tag/{tag}">{tag}</a>' for tag in post[2]) + "</p>"

    cards = {
        post[0]: f'<article class="post"><h2><a href="{post[0]}">{post[1]}</a></h2><time>2024-03-{post[3]:02}</time>'
        f'<p class="excerpt">{phrase(rng, 12)}. <a href="{post[0]}">Read more</a></p>{tags(post)}</article>'
        for post in posts
    }
    paged(site, "/", "Notes", list(cards.values()), 5, page_of)
    for tag in WORDS[:7]:
        paged(site, f"/tag/{tag}", tag, [cards[post[0]] for post in posts if tag in post[2]], 5, page_of)
    site.pages["/about"] = page_of("About", f"<h1>About</h1><p>{phrase(rng, 40)}.</p>")
    for post in posts:
        paragraphs = [phrase(rng, rng.randint(20, 50)) + "." for _ in range(rng.randint(2, 6))]
        body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
        main = f'<article><h1>{post[1]}</h1><div class="body">{body}</div>{tags(post)}</article>'
        site.pages[post[0]] = page_of(post[1], main)
        site.chains += [(post[1], f"2024-03-{post[3]:02}"), (post[1], paragraphs[-1])]
        site.leaves.append(post[0])
    return site


def directory(seed=3):
    """A menu entry leads to regions, then towns, then tables of firms. Some firms link to their own site."""
    rng, site = random.Random(seed), MadeUp()

    def page_of(title, main):
        return frame(title, f"<h1>{title}</h1>{main}", [("/regions", "Directory")])

    def index(kind, links):
        return f'<ul class="{kind}">' + "".join(f'<li><a href="{url}">{text}</a></li>' for url, text in links) + "</ul>"

    regions = [(f"/region?id={n}", f"{WORDS[n].title()}shire") for n in range(4)]
    site.pages["/"] = page_of("Welcome", f"<p>{phrase(rng, 30)}.</p>")
    site.pages["/about"] = page_of("About", f"<p>{phrase(rng, 40)}.</p>")
    site.pages["/regions"] = page_of("Regions", index("regions", regions))
    for number, (url, region) in enumerate(regions):
        towns = [(f"/town?id={number}{n}", f"{WORDS[4 + 4 * number + n].title()}ton") for n in range(3)]
        site.pages[url] = page_of(region, index("towns", towns))
        for town_url, town in towns:
            rows = ""
            for n in range(rng.randint(1, 6)):
                firm, phone = f"{phrase(rng, 2)} Ltd", f"0{rng.randint(1000, 9999)} {rng.randint(100000, 999999)}"
                link, owner = f"/firm/{town.lower()}-{n}", phrase(rng, 2)
                site.chains.append((region, town, firm, phone))
                if n == 3:
                    link = "http://other.invalid/firm"
                else:
                    facts = f"<dl><dt>Owner<dd>{owner}<dt>Staff<dd>{rng.randint(2, 90)}</dl>"
                    site.pages[link] = page_of(firm, facts)
                    site.chains.append((region, town, firm, owner))
                    site.leaves.append(link)
                rows += f'<tr><td><a href="{link}">{firm}</a><td>{phone}<td>{phrase(rng, 1)}'
            site.pages[town_url] = page_of(town, f"<table><tr><th>Firm<th>Phone<th>Trade{rows}</table>")
    return site


def sayings(seed=4):
    """A paged list whose Records have no page of their own, only tags."""
    rng, site = random.Random(seed), MadeUp()
    said = [(phrase(rng, 12) + ".", phrase(rng, 2), rng.sample(WORDS[:9], rng.randint(1, 3))) for _ in range(30)]

    def cards(chosen):
        return [
            f'<div class="saying"><span class="words">{words}</span><small class="author">{who}</small><div class="tags">'
            + " ".join(f'<a class="tag" href="/tag/{tag}">{tag}</a>' for tag in tags)
            + "</div></div>"
            for words, who, tags in chosen
        ]

    paged(site, "/", "Sayings", cards(said), 8, frame)
    for tag in WORDS[:9]:
        paged(site, f"/tag/{tag}", tag, cards(each for each in said if tag in each[2]), 8, frame)
    site.chains = [(words, who) for words, who, _ in said]
    return site


def glossary(seed=5):
    """The start page is the A of an index. Its entries are a dt and a dd each."""
    rng, site = random.Random(seed), MadeUp()
    urls = {letter: f"/letter-{letter}" if letter != "A" else "/" for letter in "ABCDEFGHIJKLMNOP"}
    letters = '<div class="letters">' + " ".join(f'<a href="{url}">{text}</a>' for text, url in urls.items()) + "</div>"
    for letter, url in urls.items():
        entries = ""
        for number in range(rng.randint(3, 6)):
            term, brief, origin = f"{letter}{rng.choice(WORDS)}{number}", phrase(rng, 8), phrase(rng, 3)
            entries += f'<dt><a href="/term/{term}">{term}</a></dt><dd>{brief}</dd>'
            facts = f"<h1>{term}</h1><ul><li><b>Origin:</b> {origin}<li><b>Since:</b> {rng.randint(1500, 1999)}</ul>"
            site.pages[f"/term/{term}"] = frame(term, facts)
            site.chains.append((term, brief, origin))
            site.leaves.append(f"/term/{term}")
        site.pages[url] = frame(letter, f"{letters}<h1>Terms: {letter}</h1><dl>{entries}</dl>")
    return site


def store(seed=6):
    """A menu with two levels, grids of whole-card links in rows, pages in the path, and news beside the goods."""
    rng, site = random.Random(seed), MadeUp()
    shelves = {
        top: [f"{top}-{n}" for n in WORDS[3 * i : 3 * i + 3]] for i, top in enumerate(["home", "garden", "toys"])
    }
    tree = "".join(
        f'<li><a href="/c/{top}/">{top}</a><ul>' + "".join(f'<li><a href="/c/{s}/">{s}</a>' for s in subs) + "</ul>"
        for top, subs in shelves.items()
    )

    def page_of(title, main):
        return frame(title, f"<h1>{title}</h1>{main}", [("/news/", "News")], f'<ul class="tree">{tree}</ul>')

    def listing(name, cards):
        for number, start in enumerate(range(0, len(cards), 7), 1):
            chunk = cards[start : start + 7]
            rows = "".join(f'<div class="row">{"".join(chunk[n : n + 3])}</div>' for n in range(0, len(chunk), 3))
            more = f'<a rel="next" href="/c/{name}/page/{number + 1}/">&raquo;</a>' * (start + 7 < len(cards))
            site.pages[f"/c/{name}/" + f"page/{number}/" * (number > 1)] = page_of(name, f"<div>{rows}</div>{more}")

    for top, subs in shelves.items():
        stock = {sub: [] for sub in subs}
        for sub, cards in stock.items():
            for number in range(rng.randint(1, 12)):
                url, name, price, maker = f"/p/{sub}-{number}/", phrase(rng, 3), rng.randint(5, 99), phrase(rng, 2)
                inside = f'<img src="{url}a.png"><h4>{name}</h4><span class="amount">€{price}.50</span>'
                cards.append(f'<div class="col-4"><a class="tile" href="{url}">{inside}</a></div>')
                site.pages[url] = page_of(name, f"<p><b>Maker:</b> {maker}</p><p><b>Stock:</b> {number}</p>")
                site.chains.append((top, name, f"{price}.5", maker))
                site.leaves.append(url)
            listing(sub, cards)
        listing(top, [card for cards in stock.values() for card in cards])
    news = [(f"/news/{number}/", phrase(rng, 5), phrase(rng, 60)) for number in range(8)]
    site.pages["/news/"] = page_of(
        "News", "".join(f'<h2><a href="{u}">{t}</a></h2><p>{b[:50]}</p>' for u, t, b in news)
    )
    for url, title, body in news:
        site.pages[url] = page_of(
            title, f'<article><time>2023-01-1{url[6]}</time><div class="story">{body}</div></article>'
        )
        site.chains.append((title, body))
    site.pages["/"] = page_of("Welcome", f"<p>{phrase(rng, 30)}</p>")
    return site


def price_lists(seed=7):
    """The data is in tables behind the menu, with no detail pages. Only some tables have a second page."""
    rng, site = random.Random(seed), MadeUp()
    menu = [(f"/{word}.php", word.title()) for word in WORDS[:4]]
    site.pages["/"] = frame("Welcome", f"<p>{phrase(rng, 30)}</p>", menu)
    site.pages["/about"] = frame("About", f"<h1>About</h1><p>{phrase(rng, 40)}.</p>", menu)
    for (url, name), count in zip(menu, (4, 9, 15, 5), strict=True):
        rows = [(f"{phrase(rng, 2)} {n}", f"{rng.randint(1, 900)} kg") for n in range(count)]
        site.chains += [(name, *row) for row in rows]
        for number, start in enumerate(range(0, count, 6), 1):
            cells = "".join(f"<tr><td>{part}<td>{weight}" for part, weight in rows[start : start + 6])
            more = f'<p><a href="{url}?p={number + 1}">Next page</a></p>' * (start + 6 < count)
            main = f"<h1>{name}</h1><table><tr><th>Part<th>Weight{cells}</table>{more}"
            site.pages[url + f"?p={number}" * (number > 1)] = frame(name, main, menu)
    return site


def tracker(seed=8):
    """A list that hides its closed tickets. A ticket's text is the first comment of its thread."""
    rng, site = random.Random(seed), MadeUp()
    tickets, rows = [], []
    for number in range(1, 25):
        title, body = f"{phrase(rng, 4)} {number}", phrase(rng, 16) + "."
        comments = [(rng.choice(WORDS), phrase(rng, 9) + ".") for _ in range(number % 4)]
        tickets.append({"title": title, "body": body, "comments": comments})
        rows.append(f'<div class="ticket"><a href="/tickets/{number}">{title}</a> <span>{phrase(rng, 2)}</span></div>')
        thread = "".join(
            f'<div class="comment"><div class="head"><a class="author" href="/people/{who}">{who}</a> wrote <time '
            f'datetime="2025-03-{number:02}">lately</time></div><div class="markup"><p>{text}</p></div></div>'
            for who, text in [(rng.choice(WORDS), body), *comments]
        )
        site.pages[f"/tickets/{number}"] = frame(title, f'<h1>{title}</h1><div class="thread">{thread}</div>')
    views = {"show=all": "All", "show=all&sort=old": "Oldest", "sort=old": "Oldest open"}
    tools = "".join(f'<a href="/tickets?{query}">{text}</a>' for query, text in views.items())
    for url, listed in (("/tickets?", rows[:12]), ("/tickets?show=all&", rows)):
        for number, start in enumerate(range(0, len(listed), 6), 1):
            more = f'<a href="{url}page={number + 1}">Next</a>' * (start + 6 < len(listed))
            main = f'<div class="tools">{tools}<a class="button" href="/tickets/new">New ticket</a></div>'
            main += f'<div class="rows">{"".join(listed[start : start + 6])}</div><div class="pager">{more}</div>'
            site.pages[f"{url}page={number}" if start else url[:-1]] = frame("Tickets", main)
    return site, tickets
