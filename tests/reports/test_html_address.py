"""The view of report.html is in its address: a copied link, Back and a reload all keep it."""

from playwright.sync_api import expect

from pbench_fixtures.reports.html.groups import item_address
from tests.reports.samples import answer, answers, compared, pictures, regression, suite
from tests.reports.test_html import LOST, listed


def follow_copied_link(page):
    address = page.url
    page.goto("about:blank")
    page.goto(address)


def opened(page):
    return page.locator("article[aria-current] h3")


def test_a_copied_link_and_a_reload_keep_the_filters_the_search_and_the_item(page, show):
    odd = "a&b=c #1 + 100% é/x"

    def side(right):
        return [answer(n, right, odd if n % 2 else "ocr", id=f"{odd}{n}") for n in range(12)]

    show(compared(side(False), side(True)))
    page.get_by_label("Lost").check()
    page.select_option("#group", label=odd)
    page.fill("#search", "+ 100%")
    page.get_by_role("link", name=f"{odd}9").click()
    for again in (page.reload, lambda: follow_copied_link(page)):
        again()
        assert listed(page) == [f"{odd}{n}" for n in (1, 3, 5, 7, 9, 11)]
        assert page.get_by_label("Lost").is_checked()
        assert page.text_content("#group :checked") == odd
        assert page.input_value("#search") == "+ 100%"
        expect(opened(page)).to_have_text(f"{odd}9")
        expect(opened(page)).to_be_in_viewport()


def test_back_takes_back_one_step_and_a_search_is_one(page, show):
    show(regression(), pictures())
    page.locator("a[href='#outcome=lost']").click()
    page.locator("#search").press_sequentially("q05")
    page.get_by_title("Enlarge").click()
    follow = page.url
    assert follow.endswith("#outcome=lost&search=q05&item=mine/q05&picture=1")
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    assert listed(page) == ["q05"]
    page.go_back()
    assert (listed(page), page.input_value("#search")) == (LOST, "")
    page.get_by_role("link", name="Usage").click()
    assert listed(page) == LOST
    page.go_back()
    page.go_back()
    assert len(listed(page)) == 24
    expect(page.locator("h1")).to_be_in_viewport()
    page.goto(follow)
    expect(page.locator("dialog img")).to_be_visible()


def test_a_link_reaches_an_item_far_down_and_says_when_its_item_is_gone(page, show):
    show(compared(answers(total=100), answers(total=100)))
    report = page.url
    page.goto(f"{report}#item=mine/q60")
    expect(opened(page)).to_be_in_viewport()
    assert page.inner_text("#status") == "Showing 61 to 90 of 100"
    page.keyboard.press("k")
    assert page.url.endswith("#item=mine/q59")
    page.reload()
    expect(opened(page)).to_be_in_viewport()
    assert page.inner_text("#status") == "Showing 31 to 90 of 100"
    page.goto(f"{report}#item=mine/renamed")
    expect(page.get_by_text("The item that this link names is not")).to_be_in_viewport()


def test_any_name_can_be_in_an_address(page, show):
    odd = ["a+b", "a b", "x&y=1 #2 100% %41 é/日"]
    suites = [
        suite(
            [
                answer(n, suite=name, category=each, id=f"{name}{n}", slices={name: (each,)})
                for n, each in enumerate(odd)
            ]
        )
        for name in odd
    ]
    show(compared(suites[0], suites=tuple(suites)))
    report = page.url
    links = page.locator(".scores tbody a").evaluate_all("all => all.map(link => link.href)")
    expected = []
    for name in odd:
        each = [[f"{name}{n}"] for n in (1, 0, 2)]
        expected += [*each, [f"{name}{n}" for n in range(3)], *each]
    for link, ids in zip(links, expected, strict=True):
        page.goto(link)
        assert listed(page) == ids
    follow_copied_link(page)
    assert listed(page) == expected[-1]

    page.goto(f"{report}#suite=a+b&category=a+b&item=a+b/a+b0")
    assert (listed(page), opened(page).inner_text()) == (["a+b0"], "a+b0")
    page.goto(f"{report}#suite=a b&category=a+b")
    follow_copied_link(page)
    assert listed(page) == ["a b0"]


def test_the_address_of_an_item_lists_it_before_those_that_start_alike(page, show):
    ids = ["s10", "S1", "s1", "a+b &c=%41#\né", "w" * 300]
    now = [answer(n, n > 0, id=name) for n, name in enumerate(ids)]
    show(compared(now))
    report = page.url
    for n, result in enumerate(now):
        page.goto(f"{report}#{item_address(result)}")
        assert page.locator("article .question").first.inner_text() == f"Question {n}?"
        expect(page.locator("article").first).to_be_in_viewport()


def test_another_filter_starts_at_its_first_item_and_back_returns_to_the_place(page, show):
    show(compared(answers(range(30), total=60), answers(total=60)))
    first = page.locator("article h3").first
    changes = [
        lambda: page.get_by_label("Lost").check(),
        lambda: page.select_option("#group", label="ocr"),
        lambda: page.fill("#search", "answer"),
    ]
    for change in changes:
        page.locator("article").nth(10).evaluate("card => card.scrollIntoView()")
        place = page.evaluate("scrollY")
        change()
        expect(first).to_be_in_viewport()
        filters = page.locator(".filters").bounding_box()
        assert 0 <= filters["y"] < first.bounding_box()["y"] - filters["height"]
    page.go_back()
    page.wait_for_function("place => scrollY === place", arg=place)
