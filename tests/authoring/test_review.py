"""The review page in real Chromium, and who may talk to its server."""

import http.client
import json
import re
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from PIL import Image
from playwright.sync_api import expect

from pbench_fixtures.authoring.draft import Draft
from pbench_fixtures.authoring.review import ReviewServer
from tests.authoring.studio import scenes
from tests.support.browser import cut_off, open_window

CHART, WINDOW, RECEIPT = "charts-1.png", "interfaces-1.png", "receipts-1.png"
# The page polls, and rests after each press. Ten times sooner, the tests need not wait for that.
HASTE = "{ const wait = setTimeout; window.setTimeout = (task, ms) => wait(task, ms / 10); }"


@pytest.fixture
def drafted(studio):
    studio.add(CHART, WINDOW, RECEIPT)
    (studio.images / "broken.png").write_text("no picture")
    assert studio.draft() == 0
    return studio


@contextmanager
def serving(folder):
    with ReviewServer(Draft(folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server.url
        server.shutdown()


@pytest.fixture
def url(drafted):
    with serving(drafted.out) as address:
        yield address


@pytest.fixture(scope="module")
def window(browser):
    return open_window(browser)


@pytest.fixture
def unhurried_tab(window):
    """Fails on a script error, a breach of the page's policy, or a request to another host."""
    opened, problems, addresses = window.new_page(), [], set()
    opened.on("pageerror", lambda error: problems.append(str(error)))
    opened.on("console", lambda message: problems.append(message.text))
    opened.on("request", lambda request: addresses.add(urlsplit(request.url)))
    yield opened
    blank, *used = window.pages
    for page in used:
        page.close()
    # A later test's server may get the same port, and would find these edits.
    devtools = window.new_cdp_session(blank)
    for origin in {f"http://{address.netloc}" for address in addresses}:
        devtools.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "all"})
    devtools.detach()
    # A refusal, or a server that a test has ended before or during a request.
    expected = "status of 4|ERR_(CONNECTION|SOCKET_NOT_CONNECTED|EMPTY_RESPONSE|CONTENT_LENGTH)"
    assert [text for text in problems if not re.search(expected, text)] == []
    assert {address.hostname for address in addresses} == {"127.0.0.1"}


@pytest.fixture
def tab(unhurried_tab):
    unhurried_tab.add_init_script(HASTE)
    return unhurried_tab


def another_tab(tab, url):
    other = tab.context.new_page()
    other.add_init_script(HASTE)
    other.goto(url)
    return other


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()


def at(tab, name):
    expect(tab.locator("#name")).to_have_text(name)


def go_to(tab, name):
    tab.locator("#list").get_by_title(name).click()


def choose(tab, view):
    tab.get_by_role("radio", name=view).check()


def correct(tab, name, addition):
    """Accepts the entry with an addition to its true caption, and returns that caption."""
    caption = f"{scenes()[name].truth} {addition}"
    go_to(tab, name)
    tab.get_by_label("Golden caption").fill(caption)
    press(tab, "Save and accept")
    says(tab, f"{name} is in the suite.")
    return caption


def says(tab, text):
    expect(tab.locator(".said:visible")).to_contain_text(text)


def offered(tab, *names):
    expect(tab.locator("#tally")).not_to_be_empty()
    expect(tab.locator("#offers li button")).to_have_text(list(names))


def set_caption(studio, name, caption):
    with Draft(studio.out).editing() as entries:
        entries[name] = replace(entries[name], caption=caption)


def test_edits_on_the_page_reach_the_suite_and_the_gate(drafted, tab, project):
    with subprocess.Popen(
        [sys.executable, "-m", "pbench_fixtures.cli", "author", "review", "out"],
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            tab.goto(process.stdout.readline().split()[-1])
            at(tab, CHART)
            expect(tab.locator("#picture")).to_have_js_property("naturalWidth", 512)
            expect(tab.get_by_label("Golden caption")).to_have_value(scenes()[CHART].truth)
            tab.get_by_label("Golden caption").fill(f"{scenes()[CHART].truth} It has a baseline.")
            tab.get_by_label("Category").fill("sales")
            press(tab, "Add a Must-Right rubric")
            tab.keyboard.type("baseline")
            tab.locator("#must_right .rubric").last.get_by_label("Add another phrase").click()
            tab.keyboard.type("x axis")
            tab.locator("#easy_wrong .rubric").first.get_by_label("Remove this rubric").click()
            tab.locator("#must_right .rubric").first.get_by_label("Move to Easy-Wrong").click()
            before = drafted.suite[CHART]
            press(tab, "Save and accept")
            at(tab, WINDOW)
            press(tab, "Reject")
            at(tab, RECEIPT)
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 0
            assert "1 confirmed by a person, 1 model-labelled" in process.stdout.read()
        finally:
            process.kill()

    assert list(drafted.suite) == [CHART, RECEIPT]
    assert drafted.suite[CHART] == before | {
        "category": "sales",
        "must_right": [*before["must_right"][1:], {"says": ["baseline", "x axis"]}],
        "easy_wrong": [*before["easy_wrong"][1:], before["must_right"][0]],
        "labels": "confirmed by a person",
    }
    assert drafted.entries[CHART]["caption"].endswith("It has a baseline.")

    project.serve(lambda call: " ".join(scenes()[name].truth for name in (CHART, RECEIPT)))
    run = project.run("--pb-suite=out/suite.jsonl", "--pb-gate=off")
    assert run.rows[CHART]["must_right"] == [True] * len(before["must_right"][1:]) + [False]
    assert "Labels: 1 item confirmed by a person, 1 item model-labelled." in run.text


def test_an_older_draft_loses_no_decision_of_any_tab(drafted, url, tab):
    older = drafted.draft_file.read_text()
    closed = another_tab(tab, url)
    first = correct(closed, CHART, "From a closed tab.")
    closed.close()
    tab.goto(url)
    second = correct(tab, WINDOW, "From this tab.")
    tab.get_by_label("Golden caption").focus()

    drafted.draft_file.write_text(older.replace("category: document", "category: bills"))
    offered(tab, CHART, WINDOW)
    expect(tab.locator("#news li")).to_have_text([f"{RECEIPT} has changed: category."])
    expect(tab.get_by_label("Category")).to_have_value("bills")
    expect(tab.get_by_label("Golden caption")).to_be_focused()
    expect(tab.locator("#tally")).to_have_text("0 of 3 reviewed")
    assert drafted.suite[CHART]["labels"] == "model-labelled"

    tab.reload()
    other = another_tab(tab, url)
    offered(other, CHART, WINDOW)
    press(other, "Accept")
    expect(other.locator("#problem")).to_contain_text("Restore or dismiss that one first")
    expect(other.locator("#offer")).to_contain_text(first)

    press(tab, "Restore my decisions")
    says(tab, "2 decisions are restored.")
    offered(other)
    expect(tab.locator("#news")).to_be_hidden()
    assert [drafted.entries[name]["caption"] for name in (CHART, WINDOW)] == [first, second]
    assert drafted.suite[CHART]["labels"] == "confirmed by a person"
    assert drafted.suite[RECEIPT]["category"] == "bills"
    assert not list(drafted.out.glob("suite.edited*"))


def test_an_offer_outlasts_restarts_and_a_torn_log_until_it_is_answered(drafted, tab):
    older, log = drafted.draft_file.read_text(), drafted.out / "decisions.jsonl"
    with serving(drafted.out) as url:
        tab.goto(url)
        caption = correct(tab, CHART, "Checked.")
        press(tab, "Reject")
        at(tab, RECEIPT)
    drafted.draft_file.write_text(older)
    killed = log.read_bytes() + log.read_bytes()[:90]
    log.write_bytes(killed)

    with serving(drafted.out) as url:
        tab.goto(url)
        offered(tab, CHART, WINDOW)
        assert list(drafted.suite) == [CHART, WINDOW, RECEIPT]
        assert drafted.draft_file.read_text() == older
        go_to(tab, WINDOW)
        press(tab, "Dismiss")
        says(tab, "1 decision is dismissed.")
    with serving(drafted.out) as url:
        tab.goto(url)
        offered(tab, CHART)
        press(tab, "Restore this decision")
        offered(tab)
    assert (drafted.entries[CHART]["caption"], drafted.statuses[WINDOW]) == (caption, "drafted")
    assert log.read_bytes().startswith(killed)
    assert not list(drafted.out.glob("suite.edited*"))


def test_an_edit_by_hand_is_replaced_only_after_it_was_shown(drafted, url, tab):
    older = drafted.draft_file.read_text()
    tab.goto(url)
    mine = correct(tab, CHART, "Mine.")
    correct(tab, WINDOW, "Mine too.")
    drafted.edit("status: confirmed", "status: rejected")
    expect(tab.locator("#news")).to_contain_text('"Confirmed by a person" to "Rejected"')
    offered(tab)

    # As from an editor that had the file open all along.
    drafted.draft_file.write_text(older.replace("category: structured-data", "category: sales"))
    set_caption(drafted, CHART, "By hand.")
    press(tab, "Restore the 1 with no other changes")
    offered(tab, CHART)
    assert drafted.entries[CHART]["caption"] == "By hand."

    go_to(tab, CHART)
    expect(tab.locator("#offer dd")).to_contain_text([mine, "Restoring replaces it", "It stays"])
    press(tab, "Restore this decision")
    offered(tab)
    assert drafted.entries[CHART].items() >= {"caption": mine, "category": "sales"}.items()
    press(tab, "Undo decision")
    says(tab, "The decision is undone.")
    assert drafted.entries[CHART]["caption"] == "By hand."


def test_a_decision_outlasts_a_draft_that_grows_and_a_copy_from_before_it_grew(drafted, url, tab):
    older, added = drafted.draft_file.read_text(), "charts-2.png"
    tab.goto(url)
    correct(tab, CHART, "Checked.")
    drafted.add(added)
    assert drafted.draft() == 0
    caption = correct(tab, added, "Checked too.")
    offered(tab)

    drafted.draft_file.write_text(older)
    offered(tab, CHART, added)
    tab.reload()
    tab.locator("#offers").get_by_text(added).click()
    expect(tab.locator("#offer")).to_contain_text(caption)
    press(tab, "Restore my decisions")
    says(tab, "2 decisions are restored.")
    assert (drafted.statuses[added], drafted.entries[added]["caption"]) == ("confirmed", caption)


def test_undo_goes_back_a_step_at_a_time_after_a_restart(drafted, tab):
    original = drafted.entries[CHART]
    with serving(drafted.out) as url:
        tab.goto(url)
        choose(tab, "All")
        first, second = (correct(tab, CHART, text) for text in ("First.", "Second."))
        go_to(tab, CHART)
        press(tab, "Reject")
        at(tab, WINDOW)
    drafted.edit("category: structured-data", "category: by-hand")

    with serving(drafted.out) as url:
        tab.goto(url)
        choose(tab, "All")
        for caption in (second, first, original["caption"]):
            go_to(tab, CHART)
            press(tab, "Undo decision")
            says(tab, "The decision is undone.")
            assert drafted.entries[CHART]["caption"] == caption
        expect(tab.locator("#undo")).to_be_hidden()
        expect(tab.get_by_label("Golden caption")).to_have_value(second)
        offered(tab)
    assert drafted.entries[CHART] == original | {"category": "by-hand"}


def test_edits_outlast_a_reload_and_a_restart_and_a_conflict_has_two_ways_out(drafted, tab):
    caption, category = tab.get_by_label("Golden caption"), tab.get_by_label("Category")
    mine = f"{scenes()[CHART].truth} Mine."
    with serving(drafted.out) as url:
        tab.goto(url)
        caption.fill(mine)
        go_to(tab, WINDOW)
        caption.fill("Mine too.")
        category.fill("apps")
        tab.reload()
        at(tab, WINDOW)
        expect(caption).to_have_value("Mine too.")
        other = tab.context.new_page()
        other.goto(tab.url)
        other.get_by_label("Golden caption").fill("From another tab.")
        expect(caption).to_have_value("From another tab.")
        other.close()
    expect(tab.locator("#trouble")).to_contain_text("pbench does not answer")

    set_caption(drafted, CHART, "The file's.")
    set_caption(drafted, WINDOW, "The file's too.")
    drafted.edit("category: structured-data", "category: sales")
    with serving(drafted.out) as url:
        tab.goto(url)
        expect(tab.locator("#conflict")).to_contain_text("The file's.")
        press(tab, "Save and accept")
        expect(tab.locator("#problem")).to_contain_text('Choose "Keep mine" or')
        press(tab, "Keep mine")
        press(tab, "Save and accept")
        at(tab, WINDOW)
        press(tab, "Take the file's")
        expect(caption).to_have_value("The file's too.")
        expect(category).to_have_value("apps")
    assert drafted.entries[CHART].items() >= {"caption": mine, "category": "sales"}.items()


def test_a_rubric_comes_back_from_another_kind_as_it_was(drafted, url, tab):
    drafted.edit("must_right:\n", "must_right:\n- never_says: [giraffe, '27']\n- It has bars.\n")
    tab.goto(url)
    phrases, statement = (tab.locator("#must_right .rubric").nth(place) for place in (0, 1))
    phrases.get_by_label("Kind of rubric").select_option("Statement")
    expect(phrases.locator("textarea")).to_have_value(
        'The description does not mention "giraffe" or "27".'
    )
    statement.get_by_label("Kind of rubric").select_option("Says")
    statement.locator("textarea").fill("bars")
    tab.reload()
    phrases.get_by_label("Kind of rubric").select_option("Never says")
    statement.get_by_label("Kind of rubric").select_option("Statement")
    press(tab, "Accept")
    at(tab, WINDOW)
    kept = drafted.suite[CHART]["must_right"][:2]
    assert kept == [{"never_says": ["giraffe", "27"]}, "It has bars."]


def test_a_second_press_or_a_held_key_does_nothing_more(drafted, url, unhurried_tab, request):
    tab = unhurried_tab
    tab.clock.install()
    request.addfinalizer(tab.clock.resume)  # The clock is the whole window's.
    tab.goto(url)
    expect(tab.locator("#accept")).to_be_enabled()
    tab.clock.pause_at(tab.evaluate("Date.now() / 1000") + 60)
    rubrics, category = tab.locator("#must_right .rubric"), tab.get_by_label("Category")
    drawn = len(drafted.entries[WINDOW]["must_right"])

    def rest():
        expect(tab.locator("#picture")).to_have_js_property("complete", True)
        tab.clock.run_for(700)

    def twice(selector, has_worked):
        """A press, a second tap at once, and the late second half of a slow double click."""
        rest()
        tab.locator(selector).first.click()
        has_worked()
        for count in (1, 2):
            tab.mouse.down(click_count=count)
            tab.mouse.up(click_count=count)
            rest()

    def held(selector, has_worked):
        rest()
        tab.locator(selector).first.focus()
        for _ in range(3):
            tab.keyboard.down("Enter")
            has_worked()
            rest()
        tab.keyboard.up("Enter")

    go_to(tab, WINDOW)
    for repeated in (twice, held):
        for button in ("#must_right .remove", "#must_right .move"):
            repeated(button, lambda: expect(rubrics).to_have_count(drawn - 1))
            expect(rubrics).to_have_count(drawn - 1)
            twice("#discard", lambda: expect(rubrics).to_have_count(drawn))
    category.fill("apps")
    go_to(tab, CHART)
    category.fill("sales")
    twice("#accept", lambda: at(tab, WINDOW))
    twice("#reject", lambda: at(tab, RECEIPT))
    twice(".said button", lambda: at(tab, WINDOW))
    held("#reject", lambda: at(tab, RECEIPT))
    choose(tab, "All")
    go_to(tab, CHART)
    twice("#undo", lambda: says(tab, "undone"))
    expect(category).to_have_value("sales")
    for _ in range(2):
        tab.keyboard.down("Control")
        tab.keyboard.down("Enter")
        at(tab, WINDOW)
        rest()
    tab.keyboard.up("Enter")
    tab.keyboard.up("Control")
    expect(category).to_have_value("apps")

    lines = (drafted.out / "decisions.jsonl").read_text().splitlines()
    assert [(each["action"], each["after"]["id"]) for each in map(json.loads, lines)] == [
        ("accept", CHART),
        *((action, WINDOW) for action in ("reject", "undo", "reject")),
        *((action, CHART) for action in ("undo", "accept")),
    ]


@pytest.mark.parametrize("width", [1280, 360])
def test_zoom_shows_every_pixel_and_moves_by_mouse_keys_and_fingers(drafted, url, tab, width):
    Image.new("L", (4000, 3000), "white").save(drafted.images / CHART)
    tab.set_viewport_size({"width": width, "height": 800})
    tab.goto(url)
    frame, picture, scale = (tab.locator(name) for name in ("#frame", "#picture", "#scale"))
    expect(picture).to_have_js_property("naturalWidth", 2560)

    def spot():
        """The pixel of the image that is under the pointer."""
        box = picture.bounding_box()
        return [(x - box["x"]) / box["width"] * 4000, (y - box["y"]) / box["height"] * 3000]

    frame.scroll_into_view_if_needed()
    x, y = (round(frame.bounding_box()[axis]) + 100 for axis in "xy")
    pointed = spot()
    tab.mouse.click(x, y)
    expect(scale).to_have_text("100%")
    expect(picture).to_have_js_property("naturalWidth", 4000)
    assert picture.bounding_box()["width"] == 4000
    assert spot() == pytest.approx(pointed, abs=3)
    tab.mouse.down()
    tab.mouse.move(x - 60, y - 40)
    tab.mouse.up()
    assert spot() == pytest.approx([pointed[0] + 60, pointed[1] + 40], abs=3)
    left = frame.evaluate("frame => frame.scrollLeft")
    tab.keyboard.press("ArrowRight")
    expect(frame).not_to_have_js_property("scrollLeft", left)
    tab.keyboard.press("+")
    expect(scale).to_have_text("150%")

    devtools = tab.context.new_cdp_session(tab)
    for kind, gaps in [("touchStart", (0, 80)), ("touchMove", (0, 160)), ("touchEnd", ())]:
        points = [{"x": x + gap, "y": y} for gap in gaps]
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(scale).to_have_text("300%")
    assert tab.evaluate("document.documentElement.scrollWidth") <= width

    press(tab, "Fill the window")
    assert frame.bounding_box()["width"] > width - 20
    tab.keyboard.press("1")
    expect(scale).to_have_text("100%")
    tab.keyboard.press("Escape")
    expect(tab.locator("figure #frame")).to_be_visible()
    press(tab, "Zoom in")
    expect(scale).not_to_be_empty()
    go_to(tab, WINDOW)
    expect(scale).to_be_empty()
    assert picture.bounding_box()["width"] < width


def test_any_decision_can_be_undone_and_the_last_screen_lists_unsaved_edits(drafted, url, tab):
    drafted.edit("status: drafted", "status: drafted  # look again")
    original = drafted.draft_file.read_text()
    drafted.draft_file.write_text("status: confirmed".join(original.rsplit("status: drafted", 1)))
    tab.goto(url)
    tab.get_by_label("Category").fill("sales")
    press(tab, "Save and accept")
    tab.get_by_label("Category").fill("apps")
    press(tab, "Reject")
    expect(tab.get_by_role("heading", name="1 entry has edits that are not saved")).to_be_visible()
    expect(tab.locator("#unsaved li")).to_contain_text([f"{WINDOW}Rejected. Edited: category."])
    assert drafted.entries[WINDOW]["category"] == "interface"
    assert "status: confirmed  # look again" in drafted.draft_file.read_text()

    choose(tab, "All")
    for name, category in [(CHART, "sales"), (WINDOW, "apps"), (RECEIPT, "document")]:
        go_to(tab, name)
        # The receipt was confirmed without the page, as in a draft that has no log.
        press(tab, "Mark as not reviewed" if name == RECEIPT else "Undo decision")
        expect(tab.locator("#status")).to_have_text("Model-labelled")
        expect(tab.get_by_label("Category")).to_have_value(category)
    says(tab, "Only the status is taken back")
    assert drafted.draft_file.read_text().split()[:-2] == original.split()  # Less the new mark.

    go_to(tab, CHART)
    press(tab, "Discard edits")
    expect(tab.get_by_label("Category")).to_have_value("structured-data")


def test_the_page_names_the_real_cause_and_keeps_what_was_typed(drafted, url, tab):
    tab.goto(url)
    problem, caption = tab.locator("#problem"), tab.get_by_label("Golden caption")

    def refused(cause):
        press(tab, "Save and accept")
        expect(problem).to_contain_text(cause)

    caption.fill(" ")
    refused("The golden caption is empty")
    caption.fill("A bar chart.")
    for path, cause in [
        (drafted.images / CHART, "If you renamed the file"),
        (drafted.draft_file, "draft.yaml has been renamed, moved or deleted"),
    ]:
        moved = path.rename("elsewhere")
        refused(cause)
        moved.rename(path)
    drafted.edit(f"id: {CHART}", "id: other")
    refused(f"draft.yaml no longer has the entry {CHART}")
    expect(caption).to_have_value("A bar chart.")
    assert drafted.statuses["other"] == "drafted"

    drafted.edit("id: other", f"id: {CHART}")
    expect(tab.locator("#status")).to_have_text("Model-labelled")
    refused("the golden caption fails a rubric")
    expect(tab.locator(".failing:visible").first).to_be_visible()
    for _ in drafted.suite[CHART]["must_right"]:
        tab.locator("#must_right .remove").first.click()
    refused("has no Must-Right rubric")

    choose(tab, "Not drafted")
    press(tab, "Add a Must-Right rubric")
    tab.keyboard.type("picture")
    refused("cannot be read")
    assert drafted.statuses["broken.png"] == "failed"


def test_a_changed_image_returns_to_the_suite_once_it_is_accepted(drafted, url, tab):
    (drafted.images / CHART).write_bytes(scenes()["charts-2.png"].data)
    assert drafted.pbench("build", drafted.out) == 1
    assert "lacks 1 item" in drafted.text
    assert CHART not in drafted.suite
    tab.goto(url)
    expect(tab.locator("#reason")).to_contain_text("The image has changed")
    press(tab, "Accept")
    at(tab, WINDOW)
    assert drafted.suite[CHART]["labels"] == "confirmed by a person"
    press(tab, "Undo")
    expect(tab.locator("#reason")).to_contain_text("The image has changed")
    assert CHART not in drafted.suite


def test_markup_stays_text_and_a_phone_needs_no_sideways_scrolling(drafted, url, tab):
    markup = "</textarea><img src=x onerror=alert(1)>&amp;" + "w" * 200
    drafted.edit(f"id: {CHART}", f"id: '{markup}'\nreason: '{markup}'")
    drafted.edit("must_right:\n", f"must_right:\n- '{markup}'\n- says: ['{markup}']\n")
    tab.set_viewport_size({"width": 360, "height": 740})
    tab.goto(url)
    at(tab, markup)
    expect(tab.locator("#reason")).to_have_text(markup)
    expect(tab.get_by_label("Statement, for the LLM judge")).to_have_value(markup)
    expect(tab.locator("#picture")).to_have_js_property("naturalWidth", 512)
    assert tab.locator("img[src=x]").count() == 0
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    assert cut_off(tab, 320) == []


def test_only_the_page_itself_can_read_or_edit(drafted, url):
    parts = urlsplit(url)
    own = {"Origin": f"http://{parts.netloc}"}

    def ask(path, body=None, **headers):
        connection = http.client.HTTPConnection(parts.hostname, parts.port, timeout=10)
        connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
        with connection.getresponse() as response:
            return response.status, response.read()

    listed = json.loads(ask(f"{parts.path}entries")[1])["entries"]
    entry = next(entry for entry in listed if entry["id"] == CHART)
    rejection = entry | {"action": "reject"}
    decision = f"{parts.path}decision"
    assert parts.hostname == "127.0.0.1"
    assert ask("/entries")[0] == ask("/wrong/entries")[0] == 403
    assert ask(f"{parts.path}entries", Host="other.test")[0] == 403
    assert ask("/wrong/decision", rejection, **own)[0] == 403
    assert ask(decision, rejection)[0] == 403
    assert ask(decision, rejection, Origin="http://other.test")[0] == 403
    assert ask(decision, rejection, Origin="http://other.test", Host="other.test")[0] == 403
    assert ask(f"{parts.path}image?id=../out/draft.yaml")[0] == 409
    assert ask(decision, {"id": CHART}, **own)[0] == 422
    assert ask(decision, rejection | {"revision": "older"}, **own)[0] == 409
    assert drafted.statuses[CHART] == "drafted"
    assert ask(decision, rejection, **own)[0] == 200
    assert drafted.statuses[CHART] == "rejected"
