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


def click(n, text, units, target=(200, 200, 600, 400)):
    rubrics, _ = parse_rubrics({"metric": "point", "answer": list(target)})
    reply = Reply(text, coordinates=Coordinates(units, SIZE, (1000, 500)))
    checks = checked(Case("", (), text, rubrics), reply, JudgeRouter())
    return with_checks(replace(answer(n), reply=reply, media=("ab",)), checks, ())


def middle_of(colour, picture):
    ys, xs = np.nonzero(np.abs(np.asarray(picture, int) - colour).sum(axis=2) < 40)
    return (xs.min() + xs.max()) / 2 / picture.width, (ys.min() + ys.max()) / 2 / picture.height


def screen(*targets):
    """The media of a grey picture, with each box of `targets` in yellow."""
    image, file = Image.new("RGB", SIZE, "grey"), io.BytesIO()
    for box in targets:
        image.paste("yellow", tuple(box))
    image.save(file, "PNG", compress_level=1)
    return {"ab": Media("image", "a.png", "ab", BytesSource(file.getvalue()))}


def seen(image):
    return Image.open(io.BytesIO(image.screenshot())).convert("RGB")


def yellow_pixels(picture):
    red, green, blue = np.asarray(picture, int).transpose(2, 0, 1)
    return np.count_nonzero((red > 200) & (green > 200) & (blue < 100))


def share_in_view(page):
    """How much of the yellow on the first item's enlarged picture its marks leave to be seen."""
    page.get_by_title("Enlarge").first.click()
    marked = seen(page.locator("dialog img"))
    page.get_by_role("button", name="Hide the marks").click()
    page.locator("dialog img[src^='data:image/jpeg']").evaluate("image => image.decode()")
    bare = seen(page.locator("dialog img"))
    assert marked.size == bare.size
    return yellow_pixels(marked) / yellow_pixels(bare)


def test_no_mark_covers_a_small_target(page, show):
    target = (1000, 500, 1030, 530)
    # The baseline's ring and an arm of this run's cross both pass over it.
    before, now = (click(0, text, "pixels", target) for text in ("(535, 257)", "(488, 238)"))
    show(compared([now], [replace(before, score=1.0)]), screen(target))

    picture = seen(page.locator("article .media button img"))
    assert middle_of((0x00, 0x91, 0x3F), picture) == pytest.approx((0.507, 0.515), abs=0.02)
    assert share_in_view(page) > 0.9


def test_the_reference_and_both_clicks_are_drawn_where_they_are(page, show):
    before = [click(n, "(250, 350)", "0-1000") for n in range(3)]
    now = [click(n, t, "pixels") for n, t in enumerate(["(800, 400)", "(9000, 1)", "Not there."])]
    show(compared(now, before), screen())

    picture = seen(page.locator("article .media button img").first)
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
