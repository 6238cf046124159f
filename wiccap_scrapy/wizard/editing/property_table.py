"""What the property panel offers for each kind of node."""

from typing import Literal, NamedTuple

_BELOW_ROOT = ("Section", "Region", "Record", "Item")
_ALL = ("Wiccap", *_BELOW_ROOT)
_CONTAINERS = ("Section", "Region", "Record")
_ROOT, _REGION, _RECORD, _ITEM = ("Wiccap",), ("Region",), ("Record",), ("Item",)


class Property(NamedTuple):
    name: str
    help: str
    kinds: tuple[str, ...] = _ALL
    type: Literal["text", "bool", "choice", "xml"] = "text"
    choices: tuple[str, ...] = ()


GROUPS = {
    "Node": [Property("Name", "The key in the output.")],
    "Locator": [
        Property("Main", "The main content, without menus, comments and adverts.", _ALL, "bool"),
        Property("Css", "A CSS selector for elements inside the parent's match."),
        Property("XPath", "Instead of Css. Start it with a dot to stay inside the parent's match."),
        Property("Attr", "Take this attribute of the element, not its text."),
        Property("Label", "Take the value that this label or column header introduces."),
        Property("Begin", "The source just before the content. *** is any text inside one tag."),
        Property("End", "The source just after the content."),
        Property("Case", "Whether Begin and End heed letter case.", _ALL, "choice", ("", "Sensitive")),
        Property("Json", "JMESPath on a JSON response, or on the JSON inside the page."),
        Property("Regex", "Keep group 1 of this regular expression, else its whole match."),
        Property("Input", "What the rule put into this form field on the way here."),
        Property(
            "Value", "A text of your own. It may hold {param}, {page:url}, {page:fetched} and {item:NAME}.", _ITEM
        ),
    ],
    "Link": [
        Property("Url", "Go to this address. At the root it may be the path of a saved site."),
        Property("Follow", "A CSS selector for the link that leads to this node's page."),
        Property("Render", "Load the linked page in a browser, and run its scripts.", _ALL, "bool"),
        Property("WaitFor", "A CSS selector that must match before the rendered page is read."),
        Property("Expect", "A CSS selector that every right page behind the link matches."),
        Property("Session", "Own: what lies behind the link has its own cookies.", _ALL, "choice", ("", "Own")),
    ],
    "Value": [
        Property("Type", "Link or Image gives an absolute URL. Other types are labels.", _ITEM),
        Property("Multiple", "A list of all matches, not the first.", _ITEM, "bool"),
        Property("Replace", "A regular expression for what to take out of the text.", _ITEM),
        Property("With", r"What to put in its place. \1 is the first group.", _ITEM),
        Property("Join", "Make one text of a Multiple Item, with this between the values.", _ITEM),
        Property(
            "As",
            "Convert the text to this type.",
            _ITEM,
            "choice",
            ("", "Integer", "Decimal", "Price", "Boolean", "Date", "DateTime", "Text", "Markdown"),
        ),
        Property("Locale", "How the site writes numbers and dates, as in en-GB.", _ITEM),
        Property("Format", "A date format such as %d/%m/%Y, Relative, or the two texts of a Boolean: Yes|No.", _ITEM),
        Property("Default", "The value when nothing matches.", _ITEM),
        Property("TagFilter", "Off keeps the markup inside the match.", _ITEM, "choice", ("", "On", "Off")),
    ],
    "Records": [
        Property("Repetitive", "One object for each match, not only the first.", _RECORD, "bool"),
        Property("Siblings", "Each Record runs from its match to the next one.", _RECORD, "bool"),
        Property("Key", "The Items that identify a Record, with commas between.", _RECORD),
        Property("NumOfItem", "The number of its Items. A mismatch is a warning.", _RECORD),
    ],
    "Paging": [
        Property("Next", "A CSS selector for the link to the next page, or a <Next> element.", _REGION),
        Property("MaxPages", "Stop after this many pages.", _REGION),
        Property("NoResults", "A CSS selector for the site's notice that the list is empty.", _REGION),
        Property("Total", "The name of the Item beside it that holds the site's own count of Records.", _REGION),
        Property("Order", "NewestFirst lets an incremental run stop early.", _REGION, "choice", ("", "NewestFirst")),
    ],
    "Checks": [
        Property("Required", "It must match every time that its parent does.", _BELOW_ROOT, "bool"),
        Property("Optional", "It may match nothing in a whole run.", _BELOW_ROOT, "bool"),
    ],
    "Reuse": [
        Property("Like", "Take the children of the node with this name or path.", _CONTAINERS),
        Property("MaxDepth", "How often this Like may nest.", _CONTAINERS),
    ],
    "Site": [
        Property("Hosts", "Further hosts that links may lead to, with spaces between.", _ROOT),
        Property("Params", 'One <Param Name="q" Default="tea"/> for each {q} in the rule.', _ROOT, "xml"),
        Property("Headers", 'A <Header Name="Accept">…</Header> goes with every request.', _ROOT, "xml"),
        Property("Login", "The <Login> element. Write a password as {env:NAME}.", _ROOT, "xml"),
    ],
    "Notes": [
        Property("Description", "A note for people."),
        Property("Group", "A heading to file this node under."),
    ],
    "Long form": [Property("Mapping", "All of this node's links and locators, in order.", _ALL, "xml")],
}
SHORT_FORM = frozenset(each.name for group in ("Locator", "Link") for each in GROUPS[group])
