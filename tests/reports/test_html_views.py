"""Each kind of item in report.html, in light and dark, on a wide screen and on a phone."""

from dataclasses import replace

import pytest

from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.results import Case
from pbench_fixtures.scoring.judge import JudgeRouter
from pbench_fixtures.scoring.marking import checked, with_checks
from pbench_fixtures.scoring.rubrics import parse_rubrics
from tests.reports.contrast import faint_text
from tests.reports.samples import answer, compared, pictures
from tests.reports.test_clicks import screen
from tests.reports.test_detections import CAT, DOG, INVENTED, result
from tests.reports.test_html_conversations import call, calling, history
from tests.reports.test_html_drift import changed
from tests.support.browser import cut_off

PAGE = """# Oak Deli

| Item | Count | Price | What the driver noted about the delivery |
|---|---|---|---|
| Tea | 1 | 2.50 | Left with the neighbour at number 12 |"""


def conversation():
    fields = {"conversation": history(3), "media": tuple(map(digest, range(4)))}
    before = calling(0, call("book", guests=2, seat="outside"), **fields)
    now = calling(0, call("book", guests=12), right=False, **fields)
    return compared([now], [before]), pictures(4)


def document():
    def read(text):
        _, rubrics = parse_rubrics([], {"metric": "markdown", "answer": PAGE})
        checks = checked(Case("", (), text, rubrics), Reply(text), JudgeRouter())
        return with_checks(replace(answer(0), reply=Reply(text), media=("ab",)), (), checks)

    return compared([read(PAGE.replace("2.50", "2.60"))], [read(PAGE)]), screen()


def detections():
    return compared([result(0, CAT, INVENTED)], [result(0, CAT, DOG)]), screen()


def change():
    return changed(), pictures()


@pytest.mark.parametrize(
    ("make", "shown"),
    [
        (conversation, ["Buy it.", "Scrolled 3.", "6 earlier turns", "guests", "not given"]),
        (change, ["Changed", "Moved", "It is blue and", "went from 90% to 5%"]),
        (document, ["# Oak Deli", "The reference page", '"Price": expected "2.50", got "2.60"']),
        (detections, ["Missed: 1 dog", "False: 1 <b>&", "0.0 (-100.0)"]),
    ],
)
def test_a_view_is_whole_and_legible(page, show, make, shown):
    show(*make())
    image = page.locator("article button img:visible").last
    assert image.evaluate("image => image.decode().then(() => image.naturalWidth)") > 0
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 640})
        for scheme in ("light", "dark"):
            assert faint_text(page, scheme) == []
            text = page.inner_text("main")
            assert [words for words in shown if words not in text] == []
            assert image.is_visible()
    assert [cut_off(page, width) for width in (1280, 360, 320)] == [[]] * 3


def test_a_page_has_its_reference_as_written_and_a_picture_large_enough_to_read(page, show):
    show(*document())
    page.locator("summary", has_text="The reference page").click()
    assert page.inner_text(".page .text") == PAGE
    assert "Oak Deli" not in page.inner_text(".checks")
    page.get_by_title("Enlarge").click()
    assert page.locator("dialog img").bounding_box()["width"] == 1024
