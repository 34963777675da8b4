"""Which of the places in a reply counts, and the ways to write one."""

import pytest

from pbench_fixtures import verify
from pbench_fixtures.scoring.metrics.coordinates import find_place

HERE, THERE = "467, 109", "900, 400"


@pytest.mark.parametrize(
    "reply",
    [
        "Thought: my last click (THERE) missed.\nAction: click(start_box='(HERE)')",
        "Thought: the point (THERE) is the logo. Action: click(HERE)",
        "Action: click(HERE)\nReason: click(THERE) would open the menu.",
        "**Previous action:** click(THERE)\n**Next action:** click(HERE)",
        "## Thought\nI could click (THERE).\n## Action\nClose it.\n## Code\npyautogui.click(HERE)",
        "Reasoning: I could click (THERE).\nclick(HERE, button='left')",
        "<observation>click(THERE) failed</observation><action>tap(HERE)</action>",
        'I might click (THERE).\n<tool_call>{"arguments": {"coordinate": [HERE]}}</tool_call>',
        '{"thought": "I\'d \\"click\\" (THERE)", "action": "click", "coordinate": [HERE]}',
        '{"image_size": [THERE], "target": [HERE]}',
        "Answer: (THERE)\nThat is the logo.\nFinal answer: (HERE)",
        "The button is at (HERE).\nAction: click",
        "Action: click(HERE)\nAnswer: done",
        "type(content='click(THERE)', point='(HERE)')",
        "# pyautogui.click(THERE)\npyautogui.click(HERE)",
        "moveTo(THERE)\nclick(HERE)",
        "click(HERE)\nclick(THERE)",
        "drag(HERE, THERE)",
        "Drag from (HERE) to (THERE).",
        '{"points": [[HERE], [THERE]]}',
        "With coordinates (THERE) at the top left, I would click at (HERE).",
        "The point (THERE) is the logo, so click the button at (HERE).",
        "The point (THERE) is the logo. The button is at (HERE).",
        "The button is at (HERE), beside the logo at (THERE).",
        "My previous click at (THERE) did nothing, so I try (HERE).",
        "Do not click (THERE). Use (HERE).",
        "It is (HERE), not (THERE).",
        "Click (THERE). Wait, that is the logo: click (HERE).",
        "The box is [THERE, 950, 450], and the centre of the button is (HERE).",
        "I could click (THERE), but that is the logo.\n\n**(HERE)**",
        "I could click (THERE), but I will click (HERE).",
        "Clicking (THERE) would open the logo, so I choose (HERE).",
        "Step 1 was click(THERE). Now: click(HERE)",
        "The centre of the logo is (THERE), and the button is at (HERE).",
        "Analysis: the logo is at (THERE).\nThe point is (HERE).",
        "Reasoning: the logo is at (THERE). Coordinates: (HERE)",
        "(HERE)\nExplanation:\n- It closes the tab.\n- The logo is at (THERE).",
        "The point (THERE) is wrong, so \\boxed{HERE}",
        "Click the Previous button at (HERE). The logo is at (THERE).",
    ],
)
def test_the_action_counts_and_the_thought_does_not(reply):
    assert find_place(reply.replace("THERE", THERE).replace("HERE", HERE), None) == (467, 109)


@pytest.mark.parametrize(
    "reply",
    [
        "Thought: click (467, 109) next.\nAction: scroll(direction='down')",
        "The button is at (467, 109).\nAction: wait()",
        "Thought: I should click (467, 109) or",
        "Thought: it is at <loc_467><loc_218>.\nAction: click(",
        '{"reasoning": "It is at (467, 109).", "action": "back"}',
        "type(text='(467, 109)')",
        "Do not click at (467, 109).",
        "There is no such button at (467, 109).",
        "My last click (467, 109) missed.",
        "(900, 400) or (467, 109)",
        "It has 467, 109 and 12 users.",
        "Click at 467, 109, 12",
    ],
)
def test_a_place_that_is_not_acted_on_is_none(reply):
    assert find_place(reply, None) is None


@pytest.mark.parametrize(
    "reply",
    [
        "- x: 467\n- y: 109",
        "* **X**: 467 px\n* **Y**: 109 px",
        "The x-coordinate is 467 and the y-coordinate is 109.",
        "<x>467</x><y>109</y>",
        "Click at 467, 109",
        "tap 467 109",
        "The coordinates are 467,109 on this screen.",
        "Coordinates: `467, 109`\nThis closes the tab.",
        "(x, y) = 467, 109",
        "$\\boxed{\\left(467,\\ 109\\right)}$",
        "\uff08467\uff0c109\uff09",
        "点击\u3010467\u3001109\u3011",
        '{"name": "click", "arguments": "{\\"x\\": 467, \\"y\\": 109}"}',
        '{"x": 467, "y": 109, "width": 1000, "height": 500}',
        '<points x1="467" y1="109" x2="90" y2="90" x3="5" y3="5" alt="cups">cups</points>',
        "It spans from x=400 to x=534, y=100 to y=118.\n\n(467, 109)",
        "With coordinates (0, 0) at the top left, that makes (467, 109).",
    ],
)
def test_forms_of_a_point(reply):
    assert find_place(reply, None) == (467, 109)
    assert find_place(reply, None, box=True) != (467, 109, 90, 90)


@pytest.mark.parametrize(
    "reply",
    [
        "- Top-left corner: (10, 20)\n- Bottom-right corner: (110, 220)",
        "Upper left (x1, y1): (10, 20), upper right: (110, 20), lower right: (110, 220)",
        "Top left: x=10, y=20. Bottom right: x=110, y=220.",
        '{"top_left": [10, 20], "bottom_right": [110, 220]}',
        "It extends from (10, 20) to (110, 220).",
        "x from 10 to 110 and y from 20 to 220",
        "left: 10, top: 20, right: 110, bottom: 220",
        "x0=10 y0=20 x1=110 y1=220",
        "The bounding box is 10, 20, 110, 220.",
    ],
)
def test_forms_of_a_box(reply):
    assert find_place(reply, None) == find_place(reply, None, box=True) == (10, 20, 110, 220)


def test_a_box_may_have_a_width_and_a_height():
    rubric = {"metric": "box", "answer": [10, 20, 100, 200], "box_format": "xywh", "iou": 1}
    replies = ["[10, 20, 110, 220]", "x=10, y=20, w=100, h=200", "[10, 20, 100, 200]"]
    assert [verify(reply, rubric).score for reply in replies] == [1, 1, 0]


def test_two_things_in_corners_are_no_box():
    reply = "The top-left icon is at (10, 10) and the bottom-right icon is at (90, 90)."
    assert find_place(reply, None, box=True) is None


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("is the logo, not the button", 0),
        ("is not the Save button", 0),
        ("is the Save button, not the Cancel button", 1),
        ("is the button, not the logo", 1),
    ],
)
def test_a_point_that_is_called_another_thing_is_no_answer(words, expected):
    rubric = {"metric": "point", "answer": [450, 100, 490, 120]}
    assert verify(f"The point (467, 109) {words}.", rubric).score == expected
