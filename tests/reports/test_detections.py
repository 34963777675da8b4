"""Precision and recall by label, and the boxes on a picture in report.html."""

import json
from dataclasses import replace
from urllib.parse import unquote

import pytest

from pbench_fixtures.core.requests import Coordinates, Reply
from pbench_fixtures.core.results import Case
from pbench_fixtures.reports.data import report_json
from pbench_fixtures.reports.findings import findings
from pbench_fixtures.scoring.judge import JudgeRouter
from pbench_fixtures.scoring.marking import checked, with_checks
from pbench_fixtures.scoring.rubrics import parse_rubrics
from tests.reports.samples import answer, compared
from tests.reports.test_clicks import middle_of, screen, seen, share_in_view
from tests.support.browser import cut_off

SIZE = (2000, 1000)
CAT = {"label": "cat", "box": [200, 200, 600, 400]}
DOG = {"label": "dog", "box": [1200, 600, 1600, 800]}
INVENTED = {"label": "<b>&", "box": [1400, 100, 1800, 300]}


def result(n, *objects, answer_is=(CAT, DOG)):
    _, rubrics = parse_rubrics([], {"metric": "detections", "answer": list(answer_is)})
    reply = Reply(json.dumps(objects), coordinates=Coordinates("pixels", SIZE, SIZE))
    checks = checked(Case("", (), reply.text, rubrics), reply, JudgeRouter())
    return with_checks(replace(answer(n), reply=reply, media=("ab",)), (), checks)


def test_a_label_changes_only_on_the_items_that_were_compared():
    before = [result(0, CAT, DOG), result(1, CAT, DOG)]
    now = [result(0, CAT, CAT, DOG), result(1, CAT, INVENTED), result(2), result(3)]
    (suite,) = json.loads(report_json(compared(now, before)))["suites"].values()
    assert {name: list(row.values()) for name, row in suite["labels"].items()} == {
        # Found, missed, false, precision, recall, and the changes of those two.
        "cat": pytest.approx([2, 2, 1, 2 / 3, 0.5, -1 / 3, 0]),
        "dog": [1, 3, 0, 1, 0.25, 0, -0.5],
        "<b>&": [0, 0, 1, 0, None, None, None],
    }


def test_labels_that_fell_are_named_only_beside_a_regression():
    def said(lost):
        before = [result(n, CAT, DOG) for n in range(30)]
        now = [result(n, CAT) for n in range(lost)] + before[lost:]
        return "".join(findings(compared(now, before)))

    assert "dog (missed 0 -> 30, false 0 -> 0)." in said(30)
    assert "Labels" not in said(1)


def test_found_missed_and_false_boxes_are_drawn_where_they_are(page, show):
    show(compared([result(0, CAT, INVENTED)], [result(0, CAT, DOG)]), screen())

    picture = seen(page.locator("article .media button img").first)
    assert middle_of((0x00, 0x91, 0x3F), picture) == pytest.approx((0.2, 0.3), abs=0.02)
    assert middle_of((0x0B, 0x5C, 0xFF), picture) == pytest.approx((0.7, 0.7), abs=0.05)
    assert middle_of((0xE0, 0x00, 0x7A), picture) == pytest.approx((0.8, 0.2), abs=0.05)
    assert page.locator(".clicks li").all_text_contents() == [
        "Found: 1 cat (baseline: 2)",
        "Missed: 1 dog (baseline: 0)",
        "False: 1 <b>& (baseline: 0)",
    ]
    first = page.locator(".by-label tbody tr").first.locator("th, td")
    assert first.all_text_contents() == ["dog", "0", "1", "0", "-", "0.0 (-100.0)"]
    assert cut_off(page, 320) == []


def test_no_box_or_label_covers_a_small_object(page, show):
    # Each is where the label of the one above would go.
    birds = [{"label": "bird", "box": [1000, y, 1030, y + 30]} for y in (400, 460, 520)]
    plane = {"label": "aeroplane", "box": [1015, 300, 1400, 700]}
    before, now = (result(0, *found, answer_is=birds) for found in (birds, [plane]))
    show(compared([now], [before]), screen(*(bird["box"] for bird in birds)))

    assert unquote(page.get_attribute("article button img", "src")).count(">bird<") == 3
    assert share_in_view(page) > 0.9
