"""The marks on a picture in report.html, found by their colours in a screenshot."""

import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from pbench_fixtures.core.items import BytesSource, Media
from pbench_fixtures.core.requests import Coordinates, Reply
from pbench_fixtures.core.results import Case
from pbench_fixtures.scoring.judge import JudgeRouter
from pbench_fixtures.scoring.marking import checked, with_checks
from pbench_fixtures.scoring.rubrics import parse_rubrics
from tests.reports.samples import answer, compared
from tests.support.browser import cut_off

SIZE = (2000, 1000)


def click(n, text, units):
    rubrics, _ = parse_rubrics({"metric": "point", "answer": [200, 200, 600, 400]})
    reply = Reply(text, coordinates=Coordinates(units, SIZE, (1000, 500)))
    checks = checked(Case("", (), text, rubrics), reply, JudgeRouter())
    return with_checks(replace(answer(n), reply=reply, media=("ab",)), checks, ())


def middle_of(colour, picture):
    ys, xs = np.nonzero(np.abs(np.asarray(picture, int) - colour).sum(axis=2) < 40)
    return (xs.min() + xs.max()) / 2 / picture.width, (ys.min() + ys.max()) / 2 / picture.height


def test_the_reference_and_both_clicks_are_drawn_where_they_are(page, show):
    file = io.BytesIO()
    Image.new("L", SIZE, 128).save(file, "PNG")
    before = [click(n, "(250, 350)", "0-1000") for n in range(3)]
    now = [click(n, t, "pixels") for n, t in enumerate(["(800, 400)", "(9000, 1)", "Not there."])]
    show(compared(now, before), {"ab": Media("image", "a.png", "ab", BytesSource(file.getvalue()))})

    shot = page.locator("article .media button img").first.screenshot()
    picture = Image.open(io.BytesIO(shot)).convert("RGB")
    assert middle_of((0x00, 0x91, 0x3F), picture) == pytest.approx((0.2, 0.3), abs=0.03)
    assert middle_of((0x0B, 0x5C, 0xFF), picture) == pytest.approx((0.25, 0.35), abs=0.02)
    assert middle_of((0xE0, 0x00, 0x7A), picture) == pytest.approx((0.8, 0.8), abs=0.02)
    assert page.locator(".clicks").first.locator("li").all_text_contents() == [
        "Reference: 200, 200, 600, 400",
        "Baseline: 500, 350",
        "This run: 1600, 800",
    ]
    assert page.locator(".clicks li:last-child").all_text_contents()[1:] == [
        "This run: 18000, 2 (off the picture)",
        "This run: none in the reply",
    ]
    assert cut_off(page, 320) == []
