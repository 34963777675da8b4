"""Conversations and tool calls in report.html."""

import json
from dataclasses import replace

from pbench_fixtures.core.conversations import ShownMessage
from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.items import Rubric
from pbench_fixtures.core.requests import Coordinates, Reply
from pbench_fixtures.core.results import Check, Turn, Verdict
from pbench_fixtures.core.tool_calls import ToolCall
from pbench_fixtures.reports.html.items import items_json
from pbench_fixtures.reports.outcomes import Entry, entries
from pbench_fixtures.reports.pictures import save_pictures
from pbench_fixtures.scoring.repeats import combined
from pbench_fixtures.scoring.rubrics import parse_rubrics
from tests.reports.samples import answer, compared, pictures
from tests.support.browser import cut_off

PROMPT = ShownMessage("system", ("Use the tools. " * 340 + "Never guess.",))


def call(name, /, **arguments):
    return ToolCall(name, arguments)


def calling(n, *calls, right=True, **fields):
    return answer(n, right, reply=Reply("", tool_calls=calls), **fields)


def history(steps, words=""):
    """Each step is a call, its result and the next picture."""
    messages = [PROMPT, ShownMessage("user", ("Buy it.", 0))]
    for step in range(1, steps + 1):
        messages += [
            ShownMessage("assistant", (), (call("scroll", to=f"row{step}."),)),
            ShownMessage("tool", (f"Scrolled {step}.{words}",)),
            ShownMessage("user", (step, "Go on.")),
        ]
    return tuple(messages)


def marks(place):
    """The marked texts of each reply."""
    return [reply.locator("mark").all_text_contents() for reply in place.locator(".reply").all()]


def test_a_long_history_is_folded_until_a_search_finds_something_in_it(page, show):
    (point,), _ = parse_rubrics({"metric": "point", "answer": [1, 1, 4, 4]})
    size = (11, 8)
    click = answer(
        0,
        reply=Reply(
            "", tool_calls=(call("click", x=2, y=3),), coordinates=Coordinates("pixels", size, size)
        ),
        must_right=(Check(Verdict(True), point),),
        conversation=history(3),
        media=tuple(map(digest, range(4))),
    )
    show(
        compared([click, answer(1, conversation=(PROMPT, ShownMessage("user", ("Hi.",))))]),
        pictures(4),
    )

    card = page.locator("article").first
    roles = card.locator(".role:visible")
    assert roles.all_text_contents() == ["system", "user", "assistant", "tool", "user"]
    assert "6 earlier turns" in card.inner_text()
    assert "Never guess." not in card.inner_text()
    assert "(empty reply)" not in card.inner_text()
    last = card.locator(".turn").last
    assert last.locator("button img").get_attribute("src").startswith("data:image/svg")
    assert last.locator(".clicks li").last.text_content() == "This run: 2, 3"
    assert card.locator(".turn button").count() == 4

    page.fill("#search", "ROW1.")
    assert (page.inner_text("#status"), roles.count()) == ("Showing 1 of 1", 11)
    page.fill("#search", "never guess")
    assert page.inner_text("#list").count("Never guess.") == 2


def test_what_differs_between_the_calls_is_marked(page, show):
    book = call("book", guests=2, when={"day": 5, "hour": 19}, seat="out")
    changed = call("book", when={"hour": 7, "day": 5}, guests="2")
    look, pay, visa, amex = (
        call("look"),
        call("pay"),
        call("pay", by="visa"),
        call("pay", by="amex"),
    )

    def agent(right, *calls):
        check = Check(Verdict(right), Rubric("says", ("a",)), "", tool_calls=calls[-1:])
        later = tuple(Turn("", "", tool_calls=(each,)) for each in calls)
        return calling(3, look, right=right, later=later, must_right=(check,))

    before = [calling(0, book, look), calling(1, pay), calling(2, visa), agent(True, visa)]
    now = [
        calling(0, look, changed, pay, right=False),
        calling(1, ToolCall("pay", '{"by": "vi'), right=False),
        combined([calling(2, visa), calling(2, amex, right=False)]),
        agent(False, look, amex),
    ]
    show(compared(now, before))

    card = page.locator("article[data-key='mine/q00']")
    assert marks(card) == [["2", '"out"', "19"], ['"2"', "not given", "7", "pay"]]
    assert card.locator(".call dt").all_text_contents()[:4] == [
        "guests",
        "seat",
        "when.day",
        "when.hour",
    ]
    broken = page.text_content("article[data-key='mine/q01'] .reply:last-child .call")
    assert broken == 'payThe arguments do not parse as a JSON object{"by": "vi'
    repeats = page.locator("article[data-key='mine/q02'] .repeats li").all()
    assert [each.locator("mark").all_text_contents() for each in repeats] == [[], ['"amex"']]
    later, unpaired, checked = [["pay"], ["look"]], [[], []], [['"visa"'], ['"amex"']]
    card = page.locator("article[data-key='mine/q03']")
    assert marks(card) == [[], [], *later, *unpaired, *checked]


def test_turns_and_calls_stay_text_and_fit_a_phone(page, show):
    hostile = "</script><img src=x><!--\x1b\u202e\"' text " + "w" * 150
    calls = (
        ToolCall(hostile, {hostile: hostile, "__proto__": [hostile]}),
        ToolCall(hostile, hostile),
    )
    turns = (
        ShownMessage(hostile, (hostile, 7), calls),
        ShownMessage("system", (hostile * 3,), calls),
    )
    now = calling(0, *calls, conversation=turns * 4, later=(Turn("", hostile, tool_calls=calls),))
    show(compared([now], [calling(0, call(hostile))]))

    assert (page.locator("script").count(), page.locator("img").count()) == (3, 0)
    for place in (".role", ".turn .text", ".preview", ".call code", ".call dt", ".call .text"):
        assert page.text_content(place).startswith(r"</script><img src=x><!--\x1b\u202e"), place
    assert [cut_off(page, width) for width in (320, 1080)] == [[], []]


def test_long_conversations_all_fit_and_the_lost_one_is_whole(monkeypatch):
    """A tenth of 3,000 items, in a tenth of the room."""
    monkeypatch.setattr("pbench_fixtures.reports.html.items._SMALL_BYTES", 300_000)
    monkeypatch.setattr("pbench_fixtures.reports.html.items._AIM_BYTES", 1_300_000)
    conversation = history(16, " word" * 100)
    before = [calling(n, call("click", x=n), conversation=conversation) for n in range(300)]
    lost = Entry(replace(before[0], score=0.0), before[0], -1.0)
    listed = [lost, *(Entry(result, result, 0.0) for result in before[1:])]

    text, fitted = items_json(compared(before[:1]), listed, [], 2_400_000)

    assert (fitted, text.count("Never guess.")) == (300, 1)
    assert len(text) < 1.35e6
    items = json.loads(text)["items"]
    assert [items[n]["conversation"][2]["leftOut"] for n in (0, -1)] == [0, 45]


def test_every_last_picture_is_kept_before_any_earlier_one(tmp_path, monkeypatch):
    monkeypatch.setattr("pbench_fixtures.reports.pictures.MOST_PICTURES", 2)
    media = [tuple(map(digest, range(first, first + 3))) for first in (0, 3)]
    results = [answer(n, conversation=history(2), media=media[n]) for n in range(2)]
    save_pictures(tmp_path, entries(compared(results)), pictures(6))
    assert {path.stem for path in tmp_path.glob("pictures/*")} == {digest(2), digest(5)}
