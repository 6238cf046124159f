import random

from support import extraction

PAGE = """<div class="box"><h2>Specs</h2><p><b>Size:</b> 3 cm</p><p class="x" title="t1"><b>Colour:</b> red</p>
<ul><li>a1<li title="t2">b2</ul><h2>Notes</h2><p>Size: 9</p></div>
<div class="box"><table><tr><th>Empty<td><tr><th>Weight<td><a href="/w">4 kg</a></table>
<script>x = {a: {b: [1, 2]}, c: "<b>Size:</b> 5"}</script></div>"""
LOCATORS = [
    *(f'Type="ByLabel" Label="{label}"' for label in ("Specs", "Specs", "Specs", "Size", "Colour", "Empty", "Weight")),
    *(f'Type="ByPath" Css="{css}"' for css in (".box", "p", "li", "td")),
    'Type="ByPath" XPath=".//p"',
    'Type="ByPath" Attr="title"',
    'Type="ByPath" Css="li" Attr="title"',
    r'Type="ByRegex" Regex="\d"',
    'Type="ByRegex" Regex="r\\w+"',
    'Type="ByJson" Json="a.b"',
    'Type="ByJson" Json="c"',
]
PATTERN = "<LocatorPattern><BeginPattern>Specs</BeginPattern><EndPattern>Notes</EndPattern></LocatorPattern>"
STEPS = [*(f"<Locator {each}/>" for each in LOCATORS), f'<Locator Type="ByPattern">{PATTERN}</Locator>']
NEVER = '<Locator Type="ByInput" Input="never"/>'
NODES = [
    '<Item Name="v">{}</Item>',
    '<Item Name="v" Multiple="True">{}</Item>',
    '<Item Name="v" TagFilter="Off">{}</Item>',
    '<Section Name="s">{}<Item Name="all"/><Item Name="colour" Label="Colour"/></Section>',
    '<Region Name="R"><Record Name="r">{}<Item Name="all"/></Record></Region>',
]


def test_locators_give_the_same_in_a_first_of_as_unwrapped():
    matched = 0
    for seed in range(700):
        rng = random.Random(seed)
        node, steps = rng.choice(NODES), rng.choices(STEPS, k=rng.choice([1, 2, 2, 3]))
        start = rng.randrange(len(steps))
        end = rng.randint(start + 1, len(steps))
        choices = rng.sample([NEVER, f"<Mapping>{''.join(steps[start:end])}</Mapping>"], 2)
        wrapped = [*steps[:start], f'<Locator Type="FirstOf">{"".join(choices)}</Locator>', *steps[end:]]
        plain, other = (
            extraction(node.format(f"<Mapping>{''.join(each)}</Mapping>"), PAGE) for each in (steps, wrapped)
        )
        assert (other.tree, other.problems) == (plain.tree, plain.problems), (node, wrapped)
        matched += plain.ok
    assert matched > 150


def test_a_computed_value_gives_way_to_the_next_choice():
    choices = '<Locator Type="ByJson" Json="price"/><Locator Type="ByPath" Css="p"/>'
    item = f'<Item Name="v"><Mapping><Locator Type="FirstOf">{choices}</Locator></Mapping></Item>'
    assert extraction(item, "<script>x = {price: p}</script><p>5").tree == {"T": {"v": "5"}}
