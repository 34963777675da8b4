"""A red build as its owner reads it: receipts and screens, with every option that adds rows."""

import json
import re

from PIL import Image, ImageStat
from playwright.sync_api import expect

OPTIONS = ("--pb-repeats=2", "--pb-perturb=darken", "--pb-gate-by=customer")
ITEMS = 24


def receipt(n):
    return {"total": n + 10, "date": f"2026-03-{n + 1:02}", "shop": f"Shop {n}"}


def write_suites(project):
    references = {
        "receipts": lambda n: {"metric": "json", "answer": receipt(n)},
        "screens": lambda n: {"metric": "point", "answer": [10, 10, 30, 30]},
    }
    for name, reference in references.items():
        rows = []
        for n in range(ITEMS):
            Image.new("RGB", (64, 64), (200, 200, 150 + n)).save(project.path / f"{n}.png")
            row = {"id": f"{name[0]}{n}", "image": f"{n}.png", "question": f"{name} {n}"}
            customer = ("acme", "globex")[n % 2]
            rows.append(row | {"customer": customer, "easy_wrong": [reference(n)]})
        (project.path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    project.pytester.makeini("[pytest]\npb_suite =\n  receipts.jsonl\n  screens.jsonl\n")


def model(wrong_dates=0, wrong_clicks=0, wrong_in_the_dark=0):
    def respond(call):
        suite, n = re.search(r"(receipts|screens) (\d+)", call.text).groups()
        n = int(n)
        is_dark = ImageStat.Stat(call.images[0]).mean[0] < 100
        fails = is_dark and n < wrong_in_the_dark
        if suite == "screens":
            return f"({40 + n}, 50)" if fails or n < wrong_clicks else "(20, 20)"
        date = {"date": f"2025-01-{n + 1:02}"} if fails or n < wrong_dates else {}
        return json.dumps(receipt(n) | date)

    return respond


def test_each_problem_is_named_once(project, page):
    write_suites(project)
    endpoint = project.serve(model())
    project.record(*OPTIONS)
    endpoint.respond = model(wrong_dates=16, wrong_clicks=10, wrong_in_the_dark=23)
    outcome = project.run(*OPTIONS, "--pb-require=score>=90")
    report = outcome.report
    assert (outcome.code, len(outcome.failed_gates)) == (1, 17)

    top = (outcome.folder / "summary.md").read_text().splitlines()[:8]
    assert top[0] == "## ❌ REGRESSED: 4 problems, the worst first."
    for words, line in zip(("click", '"date"', "darken", "score&gt;=90"), top[2:], strict=False):
        assert line.count(words) == "".join(top).count(words) == 1

    clicks, dates, dark, rule = report["problems"]
    assert dates["causes"] == ['All 16 lost items now get the field "date" wrong.']
    assert dates["lost"] == {"receipts": sorted(f"r{n}" for n in range(16))}
    assert set(clicks["gates"]) == {
        f"screens/{row}" for row in ("general", "overall", "customer=acme", "customer=globex")
    }
    assert dark["summary"] == (
        "Under the perturbation darken, the score fell 64 points, 46 items lost and 0 gained "
        "of 48. Without it, the same items fell 32 points."
    )
    assert (dark["perturbation"], len(dark["gates"])) == ("darken", 8)
    assert rule["gates"] == ["score>=90"]

    terminal = outcome.text.partition("REGRESSED: 4 problems")[2].splitlines()
    numbered = [line for line in terminal if re.match(r"  \d\. ", line)]
    assert numbered == [
        f"  {n}. {' '.join([each['summary'], *each['causes']])}"
        for n, each in enumerate(report["problems"], 1)
    ]

    page.goto((outcome.folder / "report.html").as_uri())
    listed = page.locator(".problems > li")
    assert [each[:8] for each in listed.all_inner_texts()] == [
        each["summary"][:8] for each in report["problems"]
    ]
    assert listed.last.bounding_box()["y"] < 900
    listed.nth(2).locator(".example").click()
    expect(page.locator("article h3").first).to_contain_text(dark["example"]["id"])
