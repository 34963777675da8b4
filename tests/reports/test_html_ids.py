"""A real run with repeats and a perturbation: its report finds each id that it printed."""

import base64
import io
import re
from collections import Counter

from PIL import Image

from tests.reports.test_html import listed
from tests.support.endpoint import completion
from tests.support.project import knows, number

SCREENSHOTS = """
import pytest
from PIL import Image

class TestScreens:
    @pytest.mark.parametrize("red", [100, 200])
    def test_shot(self, model, checks, red):
        Image.new("RGB", (32, 32), (red, 0, 0)).save("shot.png")
        checks.must_right(model.ask("Question 500?", "shot.png"), {"answer": 500})

def test_plain(model, checks):
    checks.must_right(model.ask("Question 501?"), {"answer": 501})
"""
IDS = ["s1", "s10", "S1", "é 日[1]", "a\\b *c* <d> #7", "long" * 30]


def first_found(page, searches):
    return page.evaluate(
        """searches => searches.map((search) => {
            const box = document.querySelector("#search");
            box.value = search;
            box.dispatchEvent(new Event("input"));
            return document.querySelector("article")?.dataset.key;
        })""",
        searches,
    )


def red_of(page, key):
    source = page.locator(f"article[data-key='{key}'] img").get_attribute("src")
    return Image.open(io.BytesIO(base64.b64decode(source.partition(",")[2]))).getpixel((5, 5))[0]


def test_a_real_run_has_its_ids_its_pictures_and_every_repeat_in_the_report(project, page):
    project.write_suite({"general": len(IDS)}, name="c++", id=IDS.__getitem__)
    Image.new("RGB", (32, 32), (250, 0, 0)).save(project.path / "1.png")
    project.pytester.makepyfile(test_own=SCREENSHOTS)
    endpoint = project.serve()
    options = ("--pb-repeats=2", "--pb-perturb=darken", "--pb-concurrency=1")
    project.record(*options)
    asked = Counter()

    def worse(call):
        if number(call) != 0:
            return knows(wrong={1, 3, 4, 5, 500})(call)
        asked[call.files[0]] += 1
        cut_off = completion("Answer: 0", "length")
        return "Answer: 9999" if asked[call.files[0]] % 2 else cut_off

    endpoint.respond = worse
    outcome = project.run(*options, "-v")
    page.goto((outcome.folder / "report.html").as_uri())

    of_suites = [f"{suite}/{name}" for suite in ("c++", "c+++darken") for name in IDS]
    of_python = [f"python/TestScreens.test_shot[{red}]" for red in (100, 200)]
    every = [*of_suites, *of_python, "python/test_plain"]
    tests = re.findall(r"^(\S+::.*repeat\d\]) ", outcome.text, re.MULTILINE)
    assert Counter(first_found(page, tests)) == dict.fromkeys(every, 2)
    assert first_found(page, every) == every
    printed = [key.replace("/", "/general/", 1) + end for key in every for end in ("", ":")]
    assert first_found(page, printed) == [key for key in every for _ in range(2)]
    summary = (outcome.folder / "summary.md").read_text()
    cells = re.findall(r"^\| (\S+/general/.*?) \|", summary, re.MULTILINE)
    lost = {key for key in every if not key.endswith(("S1", "test_plain"))}
    assert len(set(first_found(page, cells)) & lost) == len(cells) >= 8

    page.fill("#search", "")
    assert [round(red_of(page, key), -1) for key in of_python] == [100, 200]
    assert [round(red_of(page, key), -1) for key in ("c++/s10", "c+++darken/s10")] == [250, 50]
    page.get_by_label("Truncated").check()
    assert listed(page) == ["s1", "s1"]
    page.get_by_role("link", name="See it unperturbed").click()
    assert page.get_attribute("article[aria-current]", "data-key") == "c++/s1"
