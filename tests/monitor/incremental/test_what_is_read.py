"""Which pages an incremental run fetches, and what its checks say."""

import time

import pytest

from support.blog import POSTS, Blog, Post, run_on
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.monitor.drift.keeping import accept
from wiccap_scrapy.monitor.drift.samples import read_samples
from wiccap_scrapy.problems import Code

DAY = 24 * 3600
ALL_LISTS = ["/", "/?page=2", "/?page=3", "/?page=4", "/?page=5"]
WITH_TOTAL = POSTS.replace('Name="Posts"', 'Name="Posts" Total="count"')
WITH_DRIFT = {"WDM_DRIFT_ENABLED": True}


@pytest.fixture
def blog():
    return Blog(18)


@pytest.fixture
def again(blog, tmp_path):
    """Makes an incremental run and, if that is to be `exact`, holds it to a full one."""

    def run(rule=POSTS, exact=True, settings=(), pages=blog.page, **arguments):
        ran = run_on(pages, rule, tmp_path, None, settings, **{"incremental": True, **arguments})
        if exact:
            assert ran.tree == run_on(pages, rule, None, **arguments).tree
        return ran

    return run


def codes(run):
    return [problem.code for problem in run.problems]


def with_item(item, rule=POSTS):
    return rule.replace('<Section Name="details"', f'{item}<Section Name="details"')


def test_new_posts_cost_their_pages_and_one_list_page_more(blog, again):
    assert len(again().targets) == 23
    assert again().targets == ["/"]
    blog.publish(2)
    run = again()
    assert (run.lists, run.posts, run.tally.unread.total(), run.problems) == (ALL_LISTS[:2], [20, 19], 18, [])


def test_matches_that_are_no_records_neither_count_nor_keep_the_paging_going(blog, again):
    pages = lambda target: blog.page(target).replace("<li>", "<li></li><li></li><li>")  # noqa: E731
    again(pages=pages)
    blog.publish(2)
    run = again(pages=pages)
    assert (run.lists, run.tally.unread.total()) == (ALL_LISTS[:2], 18)


def test_empty_matches_at_the_end_of_each_page_do_not_pile_up_from_run_to_run(blog, again):
    def with_sidebar(target):
        return blog.page(target).replace("</ul>", "</ul><ol><li>Archive<li>Contact</ol>")

    first, *later = (again(pages=with_sidebar).tally for _ in range(3))
    assert first.left_out.total() == 10
    assert [(each.left_out, each.matches) for each in later] == [(first.left_out, first.matches)] * 2


def test_without_order_all_list_pages_are_read(blog, again):
    rule = POSTS.replace(' Order="NewestFirst"', "")
    again(rule)
    blog.posts[-1].version += 1
    del blog.posts[10]
    run = again(rule)
    assert (run.lists, run.posts) == (ALL_LISTS, [1])


def test_a_link_to_records_with_a_key_is_always_followed(again):
    rule = POSTS.replace('Css="q"', 'Css="q" Key="text"')
    again(rule)
    run = again(rule)
    assert (len(run.targets), codes(run)) == (23, [Code.NOT_INCREMENTAL])


def test_a_key_behind_a_link_is_warned_of(again):
    run = again(POSTS.replace('Key="id"', 'Key="details.words"'))
    assert "Its Key lies behind a link" in str(run.problems[-1])


@pytest.mark.parametrize("fault", [None, "<h1>Please wait</h1>"])
def test_a_detail_that_failed_or_was_blank_is_read_again(blog, again, fault):
    pages = lambda target: fault if target == "/post?id=9" else blog.page(target)  # noqa: E731
    assert again(pages=pages, settings={"WDM_MAX_ERRORS": 1}).is_good
    run = again()
    assert (run.lists, run.posts) == (ALL_LISTS[:4], [9])
    assert again().targets == ["/"]


def test_pages_that_always_fail_are_no_outage(blog, again):
    blog.broken = {3, 4, 5}
    assert [again(settings={"WDM_MAX_ERRORS": 3}).is_good for _ in range(2)] == [True, True]


def test_old_records_are_read_again_wherever_they_are(blog, again, monkeypatch):
    start = time.time()
    again()
    blog.posts[-1].body = "Edited"
    blog.publish(4)
    monkeypatch.setattr(time, "time", lambda: start + 6 * DAY)
    assert again(exact=False).tree["Posts"][-1]["details"]["body"] == "Text 0"
    monkeypatch.setattr(time, "time", lambda: start + 8 * DAY)
    assert again().posts == list(range(18, 0, -1))
    assert len(again(settings={"WDM_INCREMENTAL_MAX_AGE_DAYS": 0}).posts) == 22


def test_a_full_run_renews_the_store(blog, again):
    rule = POSTS.replace(' Order="NewestFirst"', "")
    again(rule)
    blog.posts[5].body = "Edited"
    assert len(again(rule, incremental="False").posts) == 18
    assert again(rule).posts == []


@pytest.mark.parametrize(
    ("old", "new", "lists", "posts"),
    [
        ('Name="words"', 'Name="words" Optional="True" Description="Their number"', 1, 0),
        ('<Region Name="Posts"', '<Item Name="first" Css="b"/><Region Name="Posts"', 1, 0),
        ('<Item Name="id"', '<Item Name="stars" Css="i"/><Item Name="id"', 5, 0),
        ('Follow="a.post"', 'Follow="b + a"', 5, 0),
        ("</Section>", '</Section><Item Name="author" Follow="a.author" Css="h2"/>', 5, 0),
        ('Css="var"', 'Css="var" As="Integer"', 5, 18),
        ('<Item Name="count"', '<Header Name="Accept-Language">fr</Header><Item Name="count"', 5, 18),
    ],
)
def test_an_edit_to_the_rule_refreshes_what_it_touches(again, old, new, lists, posts):
    again()
    run = again(POSTS.replace(old, new))
    assert (len(run.lists), len(run.posts)) == (lists, posts)


def test_an_edit_reaches_the_nodes_that_are_like_it_and_a_default_its_param(again):
    model = (
        '<Param Name="tag" Default="a"/><Section Name="Model"><Item Name="x" Css="b, p" Optional="True"/>{}</Section>'
    )
    rule = model.format('<Item Name="tag" Value="{tag}"/>') + POSTS.replace('"details"', '"details" Like="Model"')
    again(rule)
    rule = rule.replace("b, p", "b, h1")
    assert len(again(rule).posts) == 18
    assert len(again(rule.replace('Default="a"', 'Default="b"')).posts) == 18


def test_timestamps_are_no_change(again, monkeypatch):
    rule = with_item('<Item Name="at" Value="{page:fetched}"/><Item Name="on" Css="time" As="Date" Format="Relative"/>')
    first = again(rule, exact=False)
    later = time.time() + 2 * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    run = again(rule, exact=False)
    assert run.targets == ["/"]
    assert run.tree["Posts"][0]["on"] != first.tree["Posts"][0]["on"] == run.tree["Posts"][-1]["on"]


def test_a_quoted_value_from_around_the_list_refreshes_the_links_that_use_it(blog, again):
    rule = POSTS.replace('<Item Name="body"', '<Item Name="among" Value="{item:count}"/><Item Name="body"')
    again(rule)
    assert again(rule).posts == []
    blog.publish()
    assert len(again(rule).posts) == 19


def test_two_records_with_one_key_keep_their_own_pages(blog, again):
    rule = POSTS.replace('Css="b"', 'Css="a.author"').replace('<Item Name="title" Css="a.post"/>', "")
    blog.posts = [Post(1)]
    assert again(rule).is_good
    for listed, fetched in (([4], [4]), ([7, 10], [7, 10]), ([13, 10, 7], [13])):
        blog.posts = [Post(number) for number in listed]
        assert again(rule).posts == fetched


def test_a_recursion_is_followed_and_keeps_the_details_at_each_depth(again):
    rule = """<Record Name="Folder" Css="div" Repetitive="True" Key="name"><Item Name="name" Css="b"/>
      <Item Name="about" Follow="a.about" Css="p"/><Section Name="inside" Follow="a.in" Like="T"/></Record>"""

    def pages(target):
        if target.endswith("about"):
            return f"<p>{target}</p>"
        folder = "<div><b>{0}</b><a class=about href={0}/about>About</a><a class=in href={0}/>Open</a></div>"
        return "".join(map(folder.format, "xy")) if target.count("/") < 3 else "<h1>Empty</h1>"

    assert len(again(rule, pages=pages).targets) == 13
    run = again(rule, pages=pages)
    assert len(run.targets) == 7 and not any("about" in target for target in run.targets)


def test_a_records_links_with_an_own_session_are_followed_together(blog, again):
    author = '</Section><Item Name="author" Follow="a.author" Session="Own" Css="h2"/>'
    rule = POSTS.replace('Follow="a.post"', 'Follow="a.post" Session="Own"').replace("</Section>", author)
    blog.posts = blog.posts[:3]
    again(rule)
    assert again(rule).targets == ["/"]
    assert again(rule.replace('Css="h2"', 'Css="h2, h3"')).posts == [18, 17, 16]


def test_a_token_in_every_link_is_no_change(blog, again):
    again()
    blog.token = "&token=1"
    assert again().targets == ["/"]


def test_a_post_that_is_pinned_no_longer_is_looked_for(blog, again):
    blog.pinning, blog.posts[9].is_pinned = "moved", True
    again()
    blog.posts[9].is_pinned = False
    run = again()
    assert (run.lists, run.posts) == (ALL_LISTS[:4], [])


def test_total_settles_a_deletion_and_shows_one_further_down(blog, again):
    again(WITH_TOTAL)
    del blog.posts[1]
    assert again(WITH_TOTAL).targets == ALL_LISTS[:2]
    del blog.posts[9]
    run = again(WITH_TOTAL)
    assert (run.targets, run.problems) == (ALL_LISTS[:4], [])


def test_a_list_that_grows_at_its_end_is_found_out(blog, again):
    again()
    blog.posts.append(Post(50))
    assert codes(again(incremental=False)) == [Code.ORDER_NOT_KEPT]
    assert again().lists == ALL_LISTS
    blog.posts.append(Post(51))
    assert again().posts == [51]
    blog.publish()
    again()
    assert again().targets == ["/"]


def test_rising_dates_show_a_wrong_order_at_once(blog, again):
    rule = with_item('<Item Name="on" Value="20{item:id}-01-01" As="Date"/>')
    blog.posts = [Post(number) for number in range(10, 20)]
    assert codes(again(rule)) == [Code.ORDER_NOT_KEPT]
    blog.posts.append(Post(20))
    assert again(rule).posts == [20]


def test_each_query_and_start_address_has_its_own_records(blog, again, tmp_path):
    again()
    assert again(where="id=3").posts == [3]
    assert again().targets == again(where="id=3").targets == ["/"]
    other = Blog(18)
    other.posts[0].body = "Other"
    starts = tmp_path / "urls.txt"
    pages = lambda target: (other if target.startswith("/b/") else blog).page(target)  # noqa: E731
    for listed, fetched in (("a", 23), ("ba", 24), ("ab", 2)):
        starts.write_text("".join(f"http://blog.test/{name}/\n" for name in listed))
        assert len(again(pages=pages, start_urls=starts).targets) == fetched


def test_new_posts_without_comments_or_optional_values_raise_no_alarm(blog, again):
    rule = POSTS.replace('Css="var"', 'Css="var" Optional="True"')
    again(rule, settings=WITH_DRIFT)
    blog.posts[:0] = [Post(number) for number in (24, 21)]
    pages = lambda target: blog.page(target).replace("var>", "u>")  # noqa: E731
    assert [again(rule, False, WITH_DRIFT, pages).problems for _ in range(2)] == [[], []]


def test_the_pages_that_a_repair_needs_stay_as_many(blog, again, tmp_path):
    for _ in range(3):
        again(settings=WITH_DRIFT, exact=False)
        blog.publish()
    urls = [kept.page.url for kept in read_samples(next(tmp_path.glob("T-*"))).pages]
    assert [url.partition("id=")[2] for url in urls] == ["", "20", "19", "18", "17", "16"]


@pytest.mark.parametrize(("old", "new"), [("var>", "u>"), (r"<var>", "<var>many</var><var>")])
def test_a_redesign_shows_in_the_new_pages_until_it_is_accepted(blog, again, tmp_path, old, new):
    blog.publish(60)
    again(settings=WITH_DRIFT, exact=False)
    blog.publish(2)
    pages = lambda target: blog.page(target).replace(old, new)  # noqa: E731
    (problem,) = again(settings=WITH_DRIFT, pages=pages, exact=False).problems
    assert (problem.code, problem.node) == (Code.DRIFTED, "T/Posts/Post/details/words")
    accept(next(tmp_path.glob("T-*")))
    run = again(settings=WITH_DRIFT, pages=pages, exact=False)
    assert (run.problems, run.posts) == ([], [80, 79])


@pytest.mark.parametrize(
    ("rule", "arguments", "message"),
    [
        (POSTS.replace(' Key="id"', ""), {}, "Give a Record a Key"),
        (POSTS, {"incremental": "weekly"}, "Give True or False"),
        (POSTS, {"run": "x"}, "can't be shared"),
        (POSTS, {"settings": {"WDM_INCREMENTAL_MAX_AGE_DAYS": "7d"}}, "a number of days"),
    ],
)
def test_refusals(again, rule, arguments, message):
    with pytest.raises(BadUsage, match=message):
        again(rule, **arguments)


@pytest.mark.parametrize(("offset", "written", "message"), [(0, b"junk", "delete it"), (63, b"\2", "later release")])
def test_a_store_that_cannot_be_used_is_refused_and_kept(again, tmp_path, offset, written, message):
    again()
    (store,) = tmp_path.glob("*/incremental.sqlite")
    with store.open("r+b") as file:
        file.seek(offset)
        file.write(written)
    content = store.read_bytes()
    with pytest.raises(BadUsage, match=message):
        again()
    assert again(incremental=False).is_good and store.read_bytes() == content


def test_a_param_of_that_name_wins(again):
    rule = '<Param Name="incremental" Default="no"/>' + POSTS
    assert [len(again(rule, exact=False).targets) for _ in range(2)] == [23, 23]
