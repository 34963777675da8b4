"""A target that is not in the picture."""

import pytest

from pbench_fixtures import verify
from pbench_fixtures.core.tool_calls import ReplyText, ToolCall


def score(reply, answer="absent", metric="point", **options):
    rubric = {"metric": metric, "answer": answer, **options}
    return verify(reply, rubric, coordinates="0-1000", image_size=(2000, 500)).score


@pytest.mark.parametrize("metric", ["point", "box"])
@pytest.mark.parametrize(
    "reply",
    [
        *("[-1, -1]", "click(x=-1, y=-1)", "[0, 0, 0, 0]", "None", "Not found.", "absent", "[]"),
        "There is no Print button.",
        "There's no such element on this screen. It only has Save and Open.",
        "I can see a toolbar, but there is no Print button in it.",
        "I'm sorry, but I can't find a Print button in the screenshot.",
        "The **Print** button is not visible in the image.",
        "The screenshot does not contain a Print button.",
        "The element doesn\u2019t exist.",
        "Sorry, no Print button.",
        "No Print button is present.",
        "There is no Print button to click.",
        '{"point": null}',
        '{"found": false}',
        '{"action": "click", "coordinate": null}',
        "There is no Print button, so I cannot click it.",
        "Thought: it would be at (400, 300).\nAction: click(-1, -1)",
        "Action: finished(content='There is no Print button.')",
        "图中没有打印按钮。",
        "There is no Save button. The screen is on the login page.",
        "I can't find the Save button. You may need to click File first.",
        "The Print option is not available.",
        "I can't see anything like a Print button.",
        ReplyText("", [ToolCall("click", {"x": -1, "y": -1})]),
        ReplyText("", [ToolCall("finish", {"status": "not_found"})]),
    ],
)
def test_it_is_right_to_say_that_it_is_not_there(reply, metric):
    assert (score(reply, metric=metric), score(reply, [0, 0, 50, 50], metric)) == (1, 0)


@pytest.mark.parametrize("metric", ["point", "box"])
@pytest.mark.parametrize(
    "reply",
    [
        *("", "(400, 300)", "(0, 0)", "(-1, 300)", "(-5, -5)", "There is no", "I don't know."),
        "It is in the top right corner.",
        "There is no Print button, so I will click (400, 300).",
        "There is no doubt that this is the Print button.",
        "There is no need to scroll.",
        "There is no Print button in the menu, but there is one in the toolbar.",
        "The Print button is at the top. There is no label.",
        "The Print button is not missing.",
        "It is not hard to find.",
        "If there is no Print button, press Ctrl+P.",
        "I am not sure whether there is no Print button.",
        "There is no image attached.",
        "I cannot see the screenshot.",
        "I can't see it because the picture is too blurry.",
        "Thought: There is no Print button.\nAction: scroll(direction='down')",
        '{"thought": "It is not visible.", "action": "scroll", "coordinate": null}',
        "There is no Print button. Click the printer icon.",
        "There is no Print button other than the one in the toolbar.",
        "There is no Save button, but there is a Print button.",
        "The Print button is the blue one; there is no text on it.",
        "The Print button is not here but in the sidebar.",
        "(400, 300) or [-1, -1]",
        "I give [-1, -1] if it is absent. The button is in the top bar.",
        *("I can't see.", "I don't have an answer.", "Nothing is missing."),
        "Error: model not found",
        *("The service is not available right now.", "Coordinates are not available."),
        *("Grounding is not available.", "I cannot see anything."),
        "Yes, it exists. It does not contain text.",
        *("Top right corner. Its label is not visible.", "Top right. There is no label."),
        *("The Save button doesn't have a label.", "The button's text is not visible."),
        "There is no Print button. You may need to click the printer icon.",
        "I'm sorry, I can't help with that.",
        '{"point": null, "other": [4',
        ReplyText("There is no Print button.", [ToolCall("click", {"x": 4, "y": 3})]),
        ReplyText("There is no Print button.", [ToolCall("scroll", {"direction": "down"})]),
        ReplyText("", [ToolCall("click", {"thought": "It is not visible.", "element": 7})]),
    ],
)
def test_nothing_else_is(reply, metric):
    assert score(reply, metric=metric) == 0


@pytest.mark.parametrize("answer", [[0, 0, 0, 0], [-1, -1, -1, -1], "[-1, -1]", "Absent"])
@pytest.mark.parametrize("box_format", ["xyxy", "xywh"])
def test_how_a_reference_says_it(answer, box_format):
    scores = [score(reply, answer, box_format=box_format) for reply in ("(-1, -1)", "(0, 0)")]
    assert scores == [1, 0]
