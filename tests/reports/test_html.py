"""report.html in Chromium. `page` also fails a test on a console error or a network request."""

from dataclasses import replace

import pytest

from pbench_fixtures.core.items import Rubric
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.results import Check, GateRules, Turn, Verdict
from pbench_fixtures.reports.pictures import MOST_BYTES
from pbench_fixtures.scoring.repeats import combined
from tests.reports.contrast import faint_text
from tests.reports.samples import (
    STATES,
    answer,
    answers,
    caption,
    compared,
    customers,
    leaderboard,
    pictures,
    regression,
    suite,
)
from tests.support.browser import cut_off

LOST = [f"q{n:02}" for n in range(2, 12)]


def listed(page):
    return page.locator("article h3").all_text_contents()


def focused(page):
    return page.evaluate("document.activeElement.querySelector('h3')?.textContent")


@pytest.mark.parametrize(
    ("state", "verdict", "proof", "shown"),
    [
        ("regression", "Regressed", "up to 23 points", "counting fell 83 points"),
        ("pass", "Passed", "up to 35 points", "a drop above 35 is unlikely"),
        ("errors", "No verdict", "cannot tell", "2 x The endpoint returned 502."),
        ("fault", "No verdict", "cannot tell", "The key was refused (401)."),
        ("nothing run", "No verdict", "cannot tell", "none of its items was run"),
        ("no baseline", "No verdict", "cannot tell", "Record one: pytest --snapshot-update"),
        ("too few", "No verdict", "cannot tell", "fell 100 points, but 4 items are too few"),
        ("certify", "No verdict", "cannot tell", "it would take about"),
        ("recording", "Not gated", "neither a pass", 'Recorded baseline "production"'),
        ("gate off", "Not gated", "neither a pass", "12 lost, 0 gained"),
        ("partial", "Passed", "up to 46 points", "the gate covered only 6 of 24 items"),
        ("shard", "Not gated", "neither a pass", "Run pbench merge"),
        ("early stop", "Regressed", "95% interval", "Stopped early"),
        ("critical", "Regressed", "could go unseen", "mine/ocr/q23"),
        ("gated slice", "Regressed", "could go unseen", "gate[mine/customer=acme]"),
        ("rubrics", "Passed", "up to 58 points", "Labels: 8 items model-labelled."),
        ("task", "Passed", "could go unseen", "the reply holds no JSON"),
        ("unlabelled", "Not gated", "neither a pass", "no reference answers"),
        ("leaderboard", "Not gated", "neither a pass", "would rank"),
    ],
)
def test_a_phone_gives_the_verdict_and_its_proof_first_and_cuts_nothing_off(
    page, show, state, verdict, proof, shown
):
    page.set_viewport_size({"width": 360, "height": 640})
    show(STATES[state]())
    assert page.inner_text(".word") == verdict
    assert proof in " ".join(page.locator("h1, #proof").all_inner_texts())
    assert page.evaluate("document.querySelector('#proof').getBoundingClientRect().bottom") < 640
    text = page.inner_text("body")
    assert shown in text
    assert not {"None", "null", "undefined", "NaN", "false"} & set(text.split())
    assert cut_off(page, 320) == []


def test_no_verdict_has_nothing_of_a_regression(page, show):
    looks = {}
    for state in ("regression", "too few", "pass", "recording"):
        show(STATES[state]())
        looks[state] = page.locator(".word").evaluate(
            "e => [getComputedStyle(e).color, getComputedStyle(e, '::before').content]"
        )
        assert ("regressed" in page.inner_text("main").lower()) == (state == "regression")
    assert [len(set(each)) for each in zip(*looks.values(), strict=True)] == [4, 4]


def test_the_headline_is_whole_and_its_cause_and_rows_follow_it(page, show):
    def side(right):
        return [
            answer(
                n,
                right or n % 3 > 0,
                f"c{n % 2}",
                slices={"language": (["de", "en", "fr"][n % 3],)},
            )
            for n in range(72)
        ]

    comparison = compared(side(False), side(True), rules=GateRules(loosened={"PB_ALPHA": "0.04"}))
    show(comparison)
    assert page.inner_text("h1").endswith("loosens the gate: PB_ALPHA=0.04.")
    assert page.inner_text(".cause") == (
        "All 24 lost items have language = de (33% of all items). "
        'All 24 lost items now answer "9999".'
    )
    gate = page.locator(".gates li", has_text="mine/c1")
    gate.get_by_role("link", name="12 lost items").click()
    assert listed(page) == [f"q{n:02}" for n in range(3, 72, 6)]


def test_a_slice_shows_its_change_and_leads_to_its_items(page, show):
    show(customers())
    row = page.locator(".slices tbody tr").first
    assert row.locator(".change b").inner_text() == "-100.0"
    assert row.locator(".finding").inner_text() == "10 lost, 0 gained; not gated"
    row.get_by_role("link").click()
    assert listed(page) == [f"q{n:02}" for n in range(10)]


def test_rules_are_listed_among_the_gates_with_what_was_measured(page, show):
    rules = GateRules(require=("score>=60", "mine/ocr.score>=100", "cost<=1"))
    show(compared(answers({20}), answers({20}), rules=rules))
    broken, unmeasured = page.locator(".problems > li").all_inner_texts()
    assert "mine/ocr has 91.6667 points" in broken
    assert unmeasured.startswith("No verdict")
    assert "no prices were given" in unmeasured
    assert "score>=60 is met: mine has 95.8333 points" in page.inner_text("#gates")


def test_an_unstable_item_can_be_found_with_each_of_its_repeats(page, show):
    steady = [combined([answer(n)] * 4) for n in range(3)]
    show(compared([*steady[:2], combined([answer(2, n != 1) for n in range(4)])], steady))
    page.get_by_label("Unstable").check()
    assert listed(page) == ["q02"]
    now = page.locator(".reply").last
    assert now.locator("h4 b").inner_text() == "mean score 75"
    repeats = now.locator(".repeats li").all_text_contents()
    assert repeats == ["100Answer: 2", "0Answer: 9999", "100Answer: 2", "100Answer: 2"]
    assert cut_off(page, 320) == []


def test_filters_find_what_happened_in_any_repeat(page, show):
    others = {
        "Undecided": answer(0, False, must_right=(Check(Verdict(False, decided=False)),)),
        "Truncated": answer(1, later=(Turn("", "And", "truncated"),)),
        "Refused": answer(2, reply=Reply("I cannot.", "refused")),
    }
    now = [combined([answer(n, False), other]) for n, other in enumerate(others.values())]
    show(compared(now, answers(total=3)))
    for n, name in enumerate(others):
        page.get_by_label(name).check()
        assert listed(page) == [f"q{n:02}"]
        assert page.locator(".repeats li + li .badge").all_text_contents() == [name]


def test_a_perturbed_suite_and_its_items_lead_to_the_clean_ones(page, show):
    dark = suite(
        answers({1}, total=4, suite="mine+darken"), settings={"perturbation": "darken:0.2"}
    )
    clean = suite(answers(total=4))
    show(compared(clean, suites=(clean, dark), rules=GateRules("off")))
    assert page.inner_text(".perturbed") == (
        "The items of mine, asked again under darken:0.2. "
        "This run scores 75.0 on these, and 100.0 on the clean suite."
    )
    page.get_by_role("link", name="See it unperturbed").first.click()
    shown = page.locator("article[aria-current] header").inner_text()
    assert shown.split("\n") == ["Passed", "q01", "mine / counting"]


def test_lost_items_come_first_with_all_that_explains_them(page, show):
    comparison = regression()
    show(comparison, pictures())
    assert listed(page)[:12] == [*LOST, "q12", "q13"]
    assert list(comparison.suites[0].overall.change.lost) == LOST
    first = page.locator("article").first
    assert first.locator(".question").inner_text() == "Question 2?"
    assert first.locator(".reference dd").inner_text() == "2"
    assert first.locator(".reply .text").all_inner_texts() == ["Answer: 2", "Answer: 9999"]
    assert first.locator(".single > *").all_inner_texts() == ["fail", 'answered "9999"']
    assert first.locator("img").evaluate("i => i.decode().then(() => i.naturalWidth)") == 2 + 8
    assert page.inner_text("#differences tbody").split() == ["max_image_side", "1024", "256"]


def test_a_critical_miss_comes_before_the_lost_items(page, show):
    show(STATES["critical"]())
    assert listed(page)[:2] == ["q23", "q03"]


def test_plots_put_each_figure_where_its_axis_says(page, show):
    comparison = regression()
    show(comparison)
    counting = comparison.suites[0].categories[0]
    for plot, figure, value in [
        ("profile", counting.estimate, counting.estimate.score),
        ("forest", counting.change, counting.change.delta),
    ]:
        labels = page.locator(f".scores thead .{plot} text")
        ends = [(float(at.text_content()), centre(at)) for at in (labels.first, labels.last)]
        drawn = page.locator(f".scores tbody .{plot}").first
        left, right = drawn.locator(".interval").evaluate(
            "line => (({left, right}) => [left, right])(line.getBoundingClientRect())"
        )
        (low, start), (high, end) = ends
        places = (left, centre(drawn.locator("circle, path")), right)
        read = [low + (x - start) / (end - start) * (high - low) for x in places]
        assert read == pytest.approx([100 * figure.low, 100 * value, 100 * figure.high], abs=2)


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2


def test_filters_and_search_combine(page, show):
    show(regression())
    page.get_by_label("Missed").check()
    assert listed(page) == [*LOST, "q13"]
    page.select_option("#group", label="ocr")
    assert listed(page) == ["q13"]
    counts = page.locator("#outcomes label").all_inner_texts()
    assert counts == ["All 12", "Lost 0", "Gained 1", "Missed 1", "Passed 11"]
    page.get_by_label("All 12").check()
    page.fill("#search", "9999 ANSWER")
    assert listed(page) == ["q12", "q13"]
    page.fill("#search", "(.*")
    assert (listed(page), page.inner_text("#status")) == ([], "No item matches.")
    page.get_by_role("link", name="See the 10 lost items").click()
    assert listed(page) == LOST
    page.get_by_role("link", name="counting", exact=True).click()
    assert listed(page) == [*LOST, "q00", "q01"]


def test_a_category_does_not_match_those_whose_place_starts_alike(page, show):
    show(compared([answer(n, category=f"c{n:02}") for n in range(12)]))
    page.select_option("#group", label="c01")
    assert listed(page) == ["q01"]


def test_items_left_out_of_the_pairing_can_be_found(page, show):
    changed = [answer(0, fingerprint="other"), *answers(total=3)[1:]]
    show(compared(changed, answers(total=2)))
    page.get_by_label("Not compared").check()
    assert listed(page) == ["q00", "q02"]


def test_it_works_with_a_keyboard_alone(page, show):
    show(compared(answers({5}, total=40), answers(total=40)), pictures())
    press = page.keyboard.press
    for key in ("Tab", "Enter", "Tab", "ArrowRight"):
        press(key)
    assert listed(page) == ["q05"]
    for key in ("ArrowLeft", "j", "Tab", "Tab", "Enter"):
        press(key)
    assert page.locator("dialog img").is_visible()
    press("Escape")
    assert page.inner_text("#status") == "Showing 30 of 40"
    for key in "j" * 31 + "k":
        press(key)
    assert (focused(page), page.inner_text("#status")) == ("q30", "Showing 40 of 40")
    page.keyboard.type("/jk")
    assert page.input_value("#search") == "jk"


def test_each_rubric_shows_both_verdicts_and_its_reason(page, show):
    show(STATES["rubrics"]())
    page.fill("#search", "blue lead")
    rows = [row.locator("td").all_text_contents() for row in page.locator(".checks tbody tr").all()]
    assert rows == [
        ['Must-Rightsays "dog"', "pass", "pass"],
        ["Easy-WrongThe lead is red.the lead is red", "pass", "fail"],
        ['Easy-Wrongnever says "cat"', "pass", "pass"],
    ]
    assert page.inner_text("article .tags").split() == ["labels", "model-labelled"]
    assert page.locator(".rubrics .overall td").last.inner_text() == "4.2"


def test_the_run_stands_among_the_published_results_by_its_score(page, show):
    comparison = leaderboard()
    show(comparison)
    scores = [float(cell) for cell in page.locator(".leaderboard .score b").all_text_contents()]
    assert scores == sorted(scores, reverse=True)
    assert len(scores) == len(comparison.suites[0].standing.published) + 1
    assert page.text_content(".leaderboard .mine .score b") == "50.0"


@pytest.mark.parametrize("state", ["regression", "too few"])
def test_all_text_has_the_contrast_that_wcag_asks(page, show, state):
    show(STATES[state]())
    assert faint_text(page, "light") == faint_text(page, "dark") == []


def test_long_text_keeps_both_ends_and_does_not_widen_the_page(page, show):
    word = "w" * 500
    reply = Reply("First " + "x" * 1_000_000 + " last.", "truncated")
    long = answer(0, id=word, category=word, reply=reply, slices={word: (word,)}, choices=(word,))
    show(compared([long], [long], model=word, baseline=word))
    shown = page.locator(".reply .text").last.text_content()
    assert (shown[:6], shown[-6:]) == ("First ", " last.")
    assert "994,012 characters left out" in shown
    assert "Truncated" in page.inner_text("article header")
    assert [cut_off(page, width) for width in (360, 800, 1080, 1280)] == [[]] * 4


def test_3000_wordy_items_are_all_there_in_under_25_megabytes(page, show, tmp_path):
    soft = Check(Verdict(True, "why " * 40), Rubric("statement", ("what " * 30,)))
    wordy = {"reply": Reply("word " * 2000), "easy_wrong": (soft,) * 15}
    before = [replace(caption(n), **wordy) for n in range(3000)]
    now = [*before[:-1], replace(caption(2999, dog=False), **wordy)]
    show(compared(now, before))
    # Room is left for the most that pictures can take.
    assert (tmp_path / "report.html").stat().st_size < 25e6 - MOST_BYTES * 4 / 3
    assert page.inner_text("#status") == "Showing 30 of 3,000"
    assert page.locator("article").first.locator(".checks tbody tr").count() == 16
    page.fill("#search", "q2998")
    assert page.inner_text(".checks caption") == "13 more in results.jsonl"


def test_items_beyond_the_size_limit_are_counted_and_never_the_lost_ones(page, show, monkeypatch):
    monkeypatch.setattr("pbench_fixtures.reports.html._DATA_BYTES", 1000)
    show(compared(answers({23}), answers()))
    shown = listed(page)
    assert shown[0] == "q23"
    assert f"The last {24 - len(shown)} items did not fit" in page.inner_text("#items")
