"""The gate `same` in report.html, in Chromium."""

import math
from dataclasses import replace

import pytest

from pbench_fixtures.core.logprobs import Token
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.results import Distance, GateRules
from pbench_fixtures.reports.pictures import MOST_UNCHANGED
from tests.reports.samples import STATES, answer, compared, failure, pictures
from tests.reports.test_hostile_text import HOSTILE, SPELLED
from tests.reports.test_html import listed
from tests.support.browser import cut_off

SAME = GateRules("same")
QUIET = Distance(0.0002, 0, 0)


def colour(red=0.9, names=(" red", " blue"), lead="It is", prompt=100):
    """A reply that was cut off after the likelier of two colours."""
    top = dict(zip(names, (math.log(red), math.log(0.99 - red)), strict=True))
    chosen = max(top, key=top.get)
    tokens = (Token(lead, {lead: -0.01}), Token(chosen, top))
    return Reply(f"{lead}{chosen} and", "truncated", prompt, 2, logprobs=tokens)


def request(n, reply=None, **fields):
    """Without a reference. Each category has 8."""
    category = ("ordinary", "text", "transparent", "wide", "zebra")[n // 8]
    unlabelled = {"score": None, "must_right": (), "blind": None, "noise": QUIET}
    return answer(n, category=category, reply=reply or colour(), **unlabelled | fields)


def requests(replies=(), total=24, **fields):
    return [request(n, dict(replies).get(n), **fields) for n in range(total)]


def gated(now, before=None, **fields):
    return compared(now, before or requests(total=len(now)), **{"rules": SAME} | fields)


# The later of them move more. One of ordinary moves by less than the limit.
TRANSPARENT = {3: colour(0.89)} | {16 + n: colour(0.75 - n / 10) for n in range(8)}
MOST_FIRST = [f"q{n}" for n in range(23, 15, -1)]


def changed():
    return gated(requests(TRANSPARENT))


def without_logprobs(results):
    return [replace(each, reply=replace(each.reply, logprobs=())) for each in results]


def scored(reply, wrong=()):
    return [answer(n, n not in wrong, reply=reply, noise=QUIET) for n in range(24)]


SAME_STATES = {
    "changed": changed,
    "passed": lambda: gated(requests({3: colour(0.89)})),
    "one-sided": lambda: gated(without_logprobs(requests())),
    "text alone": lambda: gated(
        without_logprobs(requests(dict.fromkeys(range(16, 24), Reply("No")))),
        without_logprobs(requests(dict.fromkeys(range(16, 24), Reply("Yes")))),
    ),
    "recording": lambda: compared(requests(), rules=SAME, recording=True),
    "errors": lambda: gated([*requests(total=23), replace(failure(23), category="transparent")]),
    "scored": lambda: gated(scored(colour(0.6), wrong={5}), scored(colour())),
    "regressed": lambda: gated(scored(colour(0.6), wrong=range(12)), scored(colour())),
}


def filters(page):
    return dict(text.rsplit(" ", 1) for text in page.locator("#outcomes label").all_text_contents())


def table(page):
    rows = page.locator(".drift tbody tr").all()
    return [row.locator("th, td").all_text_contents() for row in rows]


@pytest.mark.parametrize(
    ("state", "verdict", "said", "outcomes"),
    [
        ("changed", "Changed", "Only transparent changed", {"Moved": 8, "Same words": 16}),
        ("passed", "Passed", "with a noise of 0.0002", {"Same words": 24}),
        ("one-sided", "No verdict", "whether the model changed", {"Same words": 24}),
        ("text alone", "Changed", "a coarser test", {"Moved": 8, "Same words": 16}),
        ("recording", "Not gated", "neither a pass", {"Answered": 24}),
        ("errors", "No verdict", "whether the model changed", {"Error": 1, "Same words": 23}),
    ],
)
def test_requests_without_references_look_like_no_failure(
    page, show, state, verdict, said, outcomes
):
    page.set_viewport_size({"width": 360, "height": 640})
    show(SAME_STATES[state]())

    assert page.inner_text(".word") == verdict
    assert said in page.inner_text(".verdict")
    assert page.evaluate("document.querySelector('#proof').getBoundingClientRect().bottom") < 640
    assert filters(page) == {name: str(n) for name, n in ({"All": 24} | outcomes).items()}
    text = page.inner_text("main")
    assert not {"None", "null", "undefined", "NaN", "false", "Missed"} & set(text.split())
    assert not [words for words in ("regress", "No score", "cut off") if words in text]
    assert page.locator(".scores").count() == 0
    assert cut_off(page, 320) == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_change_has_a_look_of_its_own(page, show, scheme):
    page.emulate_media(color_scheme=scheme)
    looks = []
    for state in (changed, *map(STATES.get, ("regression", "too few", "pass", "recording"))):
        show(state())
        style = "e => [getComputedStyle(e).color, getComputedStyle(e, '::before').content]"
        looks.append(page.locator(".word").evaluate(style))
    assert [len(set(each)) for each in zip(*looks, strict=True)] == [5, 5]


def test_the_table_has_changed_rows_first_and_each_leads_to_its_requests(page, show):
    recounted = dict.fromkeys(range(8, 16), colour(prompt=164))
    comparison = gated(requests(TRANSPARENT | recounted))
    show(comparison)

    transparent = comparison.suites[0].drift.categories[2]
    figures = [f"{transparent.nats:.2g}", f"{transparent.largest:.2g}"]
    assert table(page)[:2] == [
        ["text", "8", "0", "0", "0.0002", "0", "8", "CHANGED"],
        ["transparent", "8", *figures, "0.0002", "5", "0", "CHANGED"],
    ]
    assert [(row[0], row[-1]) for row in table(page)[2:]] == [
        ("ordinary", "no change found"),
        ("overall", "CHANGED"),
    ]
    page.locator(".drift").get_by_role("link", name="text").click()
    assert listed(page) == [f"q{n:02}" for n in range(8, 16)]
    assert "100 in the baseline, 164 in this run" in page.inner_text("article .movement")
    assert page.locator("article .token").count() == 0
    page.locator(".gates li", has_text="transparent drift").get_by_role("link").click()
    assert listed(page) == MOST_FIRST


def test_those_that_moved_most_come_first_with_both_replies_and_their_token(page, show):
    show(changed(), pictures())
    assert listed(page)[:9] == [*MOST_FIRST, "q00"]

    page.get_by_role("link", name="See the 8 requests that moved").click()

    assert listed(page) == MOST_FIRST
    parted, alike = page.locator("article").first, page.locator("article").last
    assert parted.locator("img").evaluate("image => image.naturalWidth") == 23 + 8
    assert parted.locator(".reply .text").all_text_contents() == ["It is red and", "It is blue and"]
    assert parted.locator("dd:has(mark)").all_text_contents() == ["It is red", "It is blue"]
    assert parted.locator("mark").all_text_contents() == [" red", " blue"]
    assert parted.locator(".chances").text_content().endswith(" red went from 90% to 5%.")
    assert alike.locator("mark").all_text_contents() == [" red"]
    assert alike.locator(".chances").text_content().endswith("from 90% to 75%.")
    assert "score" not in parted.inner_text()


def test_every_request_that_moved_has_its_picture(page, show, monkeypatch):
    monkeypatch.setattr("pbench_fixtures.reports.pictures.SECONDS", 60)
    total = MOST_UNCHANGED + 6
    show(gated(requests(dict.fromkeys(range(total), colour(0.2)), total)), pictures(total))
    assert page.locator("article img").count() == total


def test_a_request_that_was_not_compared_is_not_called_the_same(page, show):
    show(gated(requests(TRANSPARENT, total=25), requests()))
    assert page.locator("article", has_text="q24").locator(".badge").inner_text() == "Answered"


def test_one_doubt_is_told_once(page, show):
    show(SAME_STATES["one-sided"]())
    assert page.inner_text("main").count("Have the server give them") == 1
    assert {row[-1] for row in table(page)} == {"only one side has log-probabilities"}


def test_a_gated_slice_leads_to_its_requests(page, show):
    def side(replies):
        return [
            replace(each, slices={"customer": (("acme", "globex")[n % 2],)})
            for n, each in enumerate(requests(replies))
        ]

    now = side(dict.fromkeys(range(0, 24, 2), colour(0.2)))
    show(gated(now, side({}), rules=GateRules("same", gate_by=("customer",))))
    page.locator(".drift").get_by_role("link", name="customer=acme").click()
    assert listed(page) == [f"q{n:02}" for n in range(0, 24, 2)]


def test_with_references_what_gave_the_verdict_comes_first(page, show):
    def tables():
        return page.locator(".suite table").evaluate_all("all => all.map(e => e.classList[0])")

    now = scored(colour(0.6), wrong={5})
    now[20] = replace(now[20], reply=colour(0.1))
    show(gated(now, scored(colour())))
    assert (page.inner_text(".word"), listed(page)[0]) == ("Changed", "q20")
    assert page.locator("article").first.locator(".badge").all_inner_texts()[:2] == [
        "Passed",
        "Moved",
    ]
    assert tables() == ["drift", "scores"]
    assert cut_off(page, 320) == []

    now[:12] = scored(colour(0.6), wrong=range(12))[:12]
    show(gated(now, scored(colour())))
    assert page.inner_text(".word") == "Regressed"
    assert listed(page)[:13] == [*(f"q{n:02}" for n in range(12)), "q20"]
    assert "a drift of" in page.locator(".problems > li").nth(1).inner_text()
    assert tables() == ["scores", "drift"]


@pytest.mark.parametrize(
    ("token", "shown"),
    [(HOSTILE, SPELLED), (" \n\n", "␣↵↵"), ("", "no text"), ("x" * 5000, "x" * 600 + " […]")],
    ids=["markup", "white space", "empty", "long"],
)
def test_a_token_stays_text_and_can_be_seen(page, show, token, shown):
    def side(red):
        reply = colour(red, (token, f"{HOSTILE}!"), lead="\x1b</script><b>")
        return [
            replace(each, category=HOSTILE) for each in requests(dict.fromkeys(range(24), reply))
        ]

    show(gated(side(0.1), side(0.9)))

    card = page.locator("article").first
    assert card.locator(".token").all_text_contents() == [shown, f"{SPELLED}!", shown]
    assert card.locator(".shared").first.text_content() == r"\x1b</script><b>"
    assert table(page)[0][0] == SPELLED
    assert (page.locator("script").count(), page.locator("main img, .movement b").count()) == (3, 0)
    assert cut_off(page, 320) == []
