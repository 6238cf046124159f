"""What a user's programs and settings could rely on in a release is still there. More may be added."""

import json

import pytest
from released import outputs, surface
from released.shop import STORED


def released_as(release, name):
    return json.loads((STORED / release / name).read_text())


def breaks(released, today):
    """What is no longer offered, and what is newly required."""
    for name, old in released.items():
        if name not in today:
            yield f"{name} is gone"
            continue
        yield from (f"{name} lost: {each}" for each in old["offers"] if each not in today[name]["offers"])
        yield from (f"{name} now requires: {each}" for each in today[name]["requires"] if each not in old["requires"])


def without_additions(today, released):
    """Today's value, less the keys that the release did not have, at any depth."""
    if isinstance(today, dict) and isinstance(released, dict):
        return {key: without_additions(today[key], released[key]) for key in released if key in today}
    if isinstance(today, list) and isinstance(released, list) and len(today) == len(released):
        return list(map(without_additions, today, released))
    return today


def test_additions_pass_and_removals_fail():
    old = {"run": {"offers": ["-a"], "requires": ["rule"]}}
    assert list(breaks(old, {"run": {"offers": ["-a", "-b"], "requires": []}, "new": {}})) == []
    assert list(breaks(old, {"run": {"offers": [], "requires": ["-b"]}})) == ["run lost: -a", "run now requires: -b"]
    assert list(breaks(old, {})) == ["run is gone"]
    assert without_additions({"a": [{"b": 1, "new": 2}]}, {"a": [{"b": 1}]}) == {"a": [{"b": 1}]}
    assert without_additions({"a": [{"renamed": 1}]}, {"a": [{"b": 1}]}) == {"a": [{}]}


@pytest.mark.parametrize("part", surface.PARTS)
def test_names(part, release):
    assert list(breaks(released_as(release, "surface.json")[part.__name__], part())) == []


@pytest.mark.parametrize("case", outputs.CASES)
def test_outputs(case, shop, release):
    expected = released_as(release, "outputs.json")[case.__name__]
    assert without_additions(case(shop), expected) == expected


@pytest.mark.parametrize(
    "setting",
    [
        "WDM_DRIFT_ENABLED",
        "WDM_DRIFT_SHARE",
        "WDM_DRIFT_SHRINK",
        "WDM_DRIFT_CHANCE",
        "WDM_CHROMIUM",
        "WDM_BROWSER_PAGES",
        "WDM_BROWSER_TIMEOUT",
        "WDM_BROWSER_MAX_TIMES",
        "WDM_LEASE_SECONDS",
        "WDM_REDIS_WAIT_SECONDS",
        "WDM_RUN_EXPIRY_SECONDS",
    ],
)
def test_a_setting_is_still_read(setting, shop, redis):
    """The other settings are seen at work, below and in `outputs`."""
    arguments = ["-s", "WDM_CHROMIUM=true", "-s", f"REDIS_URL={redis.url}", "-a", "run=a", "-s", f"{setting}=nonsense"]
    done = shop.run(*arguments, rule="everything.xml")
    assert done.returncode == 2 and setting in done.stderr and "nonsense" in done.stderr, done.stderr


def test_drift_in_an_ignored_node_passes(shop):
    shop.restore("state")
    shop.weights = dict.fromkeys(shop.weights, "Ask in store")
    done = shop.run("-s", "WDM_DRIFT_IGNORE=*/weight")
    assert done.returncode == 0, done.stderr


def test_a_secret_goes_to_a_further_host_that_is_named(shop):
    link = '<Link Type="Dynamic"><Locator Type="ByPath" Css="img" Attr="src"/><Header Name="X-Key">{env:SHOP_KEY}</Header></Link>'
    item = f'<Item Name="form"><Mapping>{link}<Locator Type="ByPath" Css="form" Attr="action"/></Mapping></Item>'
    rule = f'<Wiccap Name="T" Url="http://shop.test/everything" Hosts="images.test">{item}</Wiccap>'
    (shop.folder / "rule.xml").write_text(rule)
    done = shop.run("-s", "WDM_SECRET_HOSTS=images.test", rule="rule.xml")
    assert done.returncode == 0, done.stderr
    assert [seen.headers["X-Key"] for seen in shop.site.seen if seen.path == "/sencha.jpg"] == ["quartz-2041"]
