"""Lists of products in the styles of today's sites, with sale prices, missing ratings, tags and adverts."""

NAMES = [
    f"{tea} {grade}"
    for grade in ("Pekoe", "Bud", "Leaf", "Dust", "Tips", "Flush")
    for tea in ("Assam", "Sencha", "Oolong", "Mate")
]
_TAGS = ("green", "loose", "organic", "smoky")
PRODUCTS = [
    {
        "id": n,
        "name": name,
        "price": f"${n + 3}.{n * 3 + 10}",
        "was": f"${n + 30}.99" if n in (6, 17) else None,
        "rating": None if n in (4, 13, 22) else f"{3 + n % 2}.{n % 10}",
        "tags": _TAGS[: 1 + (n + 1) % 3],
    }
    for n, name in enumerate(NAMES)
]

# The classes of a card, its rating, its usual, former and sale price, and a tag.
STYLES = {
    "tailwind": (
        "group relative rounded-lg border p-4",
        "text-sm text-yellow-500",
        "text-sm font-bold",
        "text-sm font-bold line-through",
        "text-sm text-red-600",
        "rounded bg-gray-100 px-2",
    ),
    "modules": (
        "Card_root__x7Kq2",
        "Card_rating__0bXw4",
        "Card_price__9fLm1",
        "Card_price__9fLm1 Card_old__Tt5r8",
        "Card_price__9fLm1 Card_sale__k2Pq7",
        "Tag_tag__a8Bc1",
    ),
    "hashed": ("css-1x2y3z", "css-9k8j7h", "css-4r5t6y", "css-7u8i9o", "css-2w3e4r", "css-5t6y7u"),
    "bare": ("card", "", "", "", "", "tag"),
}


def card(product, style="tailwind", attributes="", extra=""):
    root, rating, usual, former, sale, tag = STYLES[style]
    old = "s" if style in ("hashed", "bare") else "span"
    price = f'<span class="{sale if product["was"] else usual}">{product["price"]}</span>'
    parts = [
        product["rating"] and f'<span class="{rating}">{product["rating"]}</span>',
        product["was"] and f'<{old} class="{former}">{product["was"]}</{old}>',
        price,
    ]
    tags = "".join(f'<span class="{tag}">{each}</span>' for each in product["tags"])
    return (
        f'<li class="{root}" {attributes}><h3><a href="/tea/{product["id"]}">{product["name"]}</a></h3>'
        f"<p>{' '.join(filter(None, parts))}</p><div>{tags}</div>{extra}</li>"
    ).replace(' class=""', "")


def advert(number, style="tailwind", attributes="data-sponsored", label="Sponsored", rel="sponsored"):
    """It is built as a card is."""
    product = {**PRODUCTS[0], "id": 900 + number, "name": f"Kettle {number}", "tags": [label]}
    return card(product, style, attributes).replace("<a ", f'<a rel="{rel}" ' if rel else "<a ")


def page(entries, pager=""):
    menu = '<nav><a href="/">Home</a> <a href="/help">Help</a> <a href="/about">About</a></nav>'
    return (
        f"<!doctype html><title>Teas</title><header>{menu}</header><main><h1>Teas</h1>"
        f'<ul class="grid grid-cols-3 gap-4">{"".join(entries)}</ul>{pager}</main><footer>Tea Ltd</footer>'
    )


def shop(style="tailwind", per_page=6):
    """The products on several pages, each with a page of its own."""
    count = len(PRODUCTS) // per_page
    pages = {
        f"/tea/{each['id']}": f"<h1>{each['name']}</h1><p>Origin: <b>Estate {each['id']}</b></p>" for each in PRODUCTS
    }
    for number in range(1, count + 1):
        pager = f'<nav><a rel="next" href="/?page={number + 1}">Next</a></nav>' if number < count else ""
        cards = [card(each, style) for each in PRODUCTS[(number - 1) * per_page : number * per_page]]
        pages[f"/?page={number}" if number > 1 else "/"] = page(cards, pager)
    return pages
