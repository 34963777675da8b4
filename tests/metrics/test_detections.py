import json
import random
from collections import Counter

import pytest

from pbench_fixtures import verify
from pbench_fixtures.core.items import Item
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.results import Case
from pbench_fixtures.core.tool_calls import ReplyText, ToolCall
from pbench_fixtures.scoring.gibberish import is_gibberish
from pbench_fixtures.scoring.judge import JudgeRouter
from pbench_fixtures.scoring.marking import checked
from pbench_fixtures.scoring.metrics.boxes import read_boxes, replace_boxes
from pbench_fixtures.scoring.metrics.detections import detections, match
from pbench_fixtures.scoring.metrics.finds import MOST_BOXES, Find
from pbench_fixtures.scoring.rubrics import parse_rubrics

SIZE = (2000, 1000)
CAT = {"label": "cat", "box": [250, 250, 1000, 750]}
DOG = {"label": "hot dog", "box": [1000, 125, 1500, 500]}


def score(reply, answer=(CAT, DOG), units="pixels", **options):
    rubric = {"metric": "detections", "answer": answer, **options}
    reply = json.dumps(reply) if isinstance(reply, list) else reply
    return verify(reply, easy_wrong=rubric, coordinates=units, image_size=SIZE).score


def test_the_score_is_f1():
    swapped = [CAT | {"label": "hot dog"}, DOG | {"label": "cat"}]
    assert [score(each) for each in ([DOG, CAT], [CAT], swapped, [CAT, CAT, DOG], [])] == (
        pytest.approx([1, 2 / 3, 0, 0.8, 0])
    )
    assert (
        detections(json.dumps([CAT, CAT]), [CAT, DOG], None)[1]
        == "found 1 of 2; missed: 1 hot dog; false: 1 cat"
    )


# The two boxes in thousandths, and then with y first.
A, B = "125, 250, 500, 750", "500, 125, 750, 500"
AY, BY = "250, 125, 750, 500", "125, 500, 500, 750"
FORMS = [
    f'Sure:\n```json\n[\n\t{{"bbox_2d": [{A}], "label": "cat"}},\n'
    f'\t{{"bbox_2d": [{B}], "label": "Hot_dog"}}\n]\n```\nThe size is (1000, 1000).',
    f'{{"bbox": [{A}], "name": "cat"}}\n{{"bbox": "[{B}]", "name": "a hot dog"}}',
    f"[{{'box': [{A}], 'label': 'cat'}}, {{'box': [{B}], 'label': 'hot dog'}},]",
    f'{{"image_size": [20, 10], "cat": [[{A}]], "hot dog": [{B}], "bird": []}}',
    f"{{'<OD>': {{'bboxes': [[{A}], [{B}]], 'labels': ['cat', 'hot dog']}}}}",
    '{"objects": [{"label": "cat", "box": {"xmin": 125, "ymin": 250, "xmax": 500, "ymax": 750}},'
    '{"class": "hot dog", "x": 500, "y": 125, "width": 250, "height": 375},'
    '{"label": "bird", "box": null}]}',
    "<|object_ref_start|>cat<|object_ref_end|><|box_start|>(125,250),(500,750)<|box_end|>"
    "<|object_ref_start|>hot dog<|object_ref_end|><|box_start|>(500,125),(750,500)<|box_end|>",
    "cat(125,250),(500,750)hot dog(500,125),(750,500)",
    f"<ref>cat</ref><box>[[{A}]]</box>\n<ref>hot dog</ref><box>[[{B}]]</box>",
    f"Here they are:\n1. **Cat**: [{A}]\n2. **Hot dog 1**: [{B}]",
    f"Cat:\n- [{A}]\nHot dog:\n- Bounding box: [{B}]",
    f"I see a cat at [{A}] and a hot dog at [{B}].",
    f"1. **Cat**\n   - Box: [{A}]\n2. **Hot dog**\n   - Score: 0.9\n   - Box: [{B}]",
    f"- label: cat\n  box: [{A}]\n- label: hot dog\n  box: [{B}]",
    f"cat (0.95): [{A}]\nhot dog (90%): [{B}]",
    "| Label | x1 | y1 | x2 | y2 |\n|-|-|-|-|-|\n|cat|125|250|500|750|\n|hot dog|500|125|750|500|",
    f'[{{"class": 15, "name": "cat", "box": [{A}]}}, // left\n'
    f'{{"class": 52, "name": "hot dog", "box": [{B}]}}]',
    f'Format: {{"label": "name", "box": [x1, y1, x2, y2]}}\n{{"cat": [{A}], "hot dog": [{B}]}}',
    f'{{"cat": [{A}], "hot dog": [{B}]}}\nFinal answer:\n{{"cat": [{A}], "hot dog": [{B}]}}',
    f'{{"cat": [{A}], "hot dog": [{B}]}}\nThe cat is at [{A}].\nFinal answer: two objects',
    "125,250,500,750 cat\n500,125,750,500 hot dog",
]


@pytest.mark.parametrize(
    ("units", "reply"),
    [
        *(("0-1000", form) for form in FORMS),
        (
            "0-1000-yx",
            f'[{{"box_2d": [{AY}], "mask": "<seg_4>", "label": "cat"}},'
            f'{{"box_2d": [{BY}], "label": "hot dog", "label": "hot dog"}}]',
        ),
        ("0-1000-yx", f"- [{AY}](cat)\n- [{BY}](hot dog)"),
        (
            "pixels",
            "<loc0256><loc0128><loc0768><loc0512> cat ; "
            "<loc0128><loc0512><loc0512><loc0768> <seg012><seg100> hot dog<eos>",
        ),
        (
            "0-1",
            "</s><s>cat<loc_125><loc_250><loc_500><loc_750>"
            "hot dog<loc_500><loc_125><loc_750><loc_500></s>",
        ),
    ],
)
def test_every_form_names_the_same_objects(units, reply):
    assert score(reply, units=units, iou=0.99) == 1


def test_florence_gives_a_label_once_for_all_of_its_boxes():
    reply = "cat<loc_125><loc_250><loc_500><loc_750><loc_500><loc_125><loc_750><loc_500>"
    assert score(reply, [CAT, DOG | {"label": "cat"}]) == 1


def test_a_call_counts_and_its_prose_does_not():
    def called(*arguments, answer=(CAT, DOG)):
        calls = [ToolCall("report", each) for each in arguments]
        return score(ReplyText(json.dumps(answer), calls), answer)

    assert called({"objects": [CAT]}) == pytest.approx(2 / 3)
    assert called(CAT, DOG) == called({"objects": []}, answer=[]) == 1
    assert called({}, answer=[]) == called('{"objects": [', answer=[]) == 0


@pytest.mark.parametrize(
    "reply",
    [
        "[]",
        "```json\n[]\n```",
        "There are no cats in the image.\n```json\n[\n]\n```",
        "There is a boat. The list is empty: []",
        '{"objects": []}',
        '{"cat": [], "dog": []}',
        '[{"label": "cat", "bbox_2d": []}]',
        '[{"label": "cat", "bbox_2d": [0, 0, 0, 0]}]',
        "There are none.",
        "```json\n[]\n```\nThe image shows a wall.",
        '{"count": 0, "image_width": 640, "objects": []}',
        "Sorry, there are no cats, hot dogs, or birds in this image.",
        "No objects were detected.",
        "I don't see any cats in this picture.",
    ],
)
def test_finding_nothing_is_right_only_where_there_is_nothing(reply):
    assert (score(reply, []), score(reply)) == (1, 0)


@pytest.mark.parametrize(
    "reply",
    [
        *("", "[", "```json\n[", "```json", "{}", "[{}]", "Here are the objects:", "!!!!!!!!!!!!"),
        '[{"label": "cat", "bbox_2d": [1, 2',
        '{"cats": [], "dogs": [{"bbox_2d": [1, 2, 3',
        '[{"label": "cat"}]',
        '[{"label": "cat", "point_2d": [5, 5]}]',
        '[{"label": "cat", "bbox_2d": [1, 2, 3]}]',
        '[{"label": "cat", "bbox_2d": [NaN, 2, 3, 1e999]}]',
        '{"objects": ["cat"], "boxes_found": []}',
        '{"objects": [], "error": "timed out"}',
        '{"warnings": [], "answer": "a cat"}',
        '{"cat": [[1, 2, 3, 4]], "cat": []}',
        "dogs: []\ncats: [[1, 2, 3, 4]]",
        "- [ ] cat",
        "cat<loc_1><loc_2>",
        "<think>There are none.",
        "There is a cat. There are no dogs.",
        *("A cat sleeps on the sofa. There is no dog.", "There is no dog, only a cat."),
        *("Detection is not available for this model.", "Detection is unavailable.\n[]"),
        *('{"cats": 2, "objects": []}', '{"count": 1, "boxes": []}'),
        *("[]\nFinal answer: a cat", '{"label": "cat", "box": [x1, y1, x2, y2]}'),
        "There are no dogs. The cat is at (5, 5).",
        "I can't see the image.\n[]",
        "I'm sorry, I can't help with that.\n[]",
        "I'm sorry, I can't help with that.",
        "I don't know.",
        "I can't see the image.\nFinal answer: []",
    ],
)
def test_no_other_reply_has_found_nothing(reply):
    assert score(reply, []) == 0


def test_a_reply_that_was_cut_off_has_not_found_nothing():
    _, rubrics = parse_rubrics([], {"metric": "detections", "answer": []})
    case = Case("Find them.", (), "There are no cats.", rubrics)
    ends = [Reply(case.reply, finish) for finish in ("stop", "truncated")]
    assert [checked(case, end, JudgeRouter())[0].verdict.credit for end in ends] == [1, 0]


def test_a_broken_list_is_not_repaired_and_a_broken_entry_is_false():
    assert score(json.dumps([CAT, DOG, CAT])[:-9]) == 0
    assert score([CAT, DOG, {"label": "cat", "box": [1, 2, 3]}]) == 0.8


def test_a_box_in_the_prose_beside_a_list_is_a_find():
    assert score(json.dumps([CAT, DOG]) + "\nAlso a bird at [700,700,900,900].") == 0.8


def test_a_box_may_be_an_object():
    assert score(f"Objects:\n- box: {CAT['box']}", [CAT | {"label": "box"}]) == 1


def test_labels_count_only_where_the_reference_has_them():
    boxes = [CAT["box"], DOG["box"]]
    assert (score([CAT, DOG], boxes), score(boxes, boxes), score(boxes)) == (1, 1, 0)


def test_a_crowd_is_neither_a_target_nor_a_false_find():
    crowd = [CAT | {"crowd": True}]
    inside = {"label": "cat", "box": [300, 300, 350, 350]}
    assert score([], crowd) == score([inside, inside], crowd) == 1
    assert score([inside | {"label": "dog"}], crowd) == 0


def test_a_reference_may_have_widths_or_be_in_shares():
    for box in ([250, 250, 750, 500], [0.125, 0.25, 0.375, 0.5]):
        assert score([CAT], [CAT | {"box": box}], box_format="xywh", iou=1) == 1


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        ("cat", "not a list of objects"),
        ([CAT, {"label": "cat", "bbox": [1, 2, 3, 4]}], 'object 2 of the answer: .* key "bbox"'),
        ([CAT | {"box": [9, 9, 2, 2]}], "add box_format: xywh"),
        ([CAT, {"box": [1, 2, 3, 4]}], "Label all of them"),
        ([CAT | {"crowd": "many"}], "true or false"),
    ],
)
def test_a_bad_reference_is_refused(answer, error):
    with pytest.raises(ValueError, match=error):
        score([], answer)


def test_references_can_be_moved():
    hard, soft = parse_rubrics(
        {"metric": "point", "answer": "absent"},
        {"metric": "detections", "answer": [CAT, DOG | {"crowd": True}]},
    )
    item = Item("suite", "id", "category", "Where?", must_right=hard, easy_wrong=soft)
    assert read_boxes(item, SIZE) == [tuple(CAT["box"]), tuple(DOG["box"])]
    moved = replace_boxes(item, [(5, 5, 9, 9), (20, 20, 30, 30)])
    assert moved.must_right == hard
    assert verify("cat: [5, 5, 9, 9]", moved.easy_wrong).score == 1


@pytest.mark.parametrize(
    "entry",
    [
        '{{"bbox_2d":[{0},0,{1},9],"label":"cat"}}\n',
        "cat: [{0}, 0, {1}, 9]\n",
        "<|object_ref_start|>cat<|object_ref_end|><|box_start|>({0},0),({1},9)<|box_end|>",
    ],
)
def test_a_long_list_is_no_gibberish_but_has_a_limit(entry):
    def reply(boxes):
        return "".join(entry.format(x, x + 1) for x in range(boxes))

    answer = [{"label": "cat", "box": [x, 0, x + 1, 9]} for x in range(50)]
    assert not is_gibberish(reply(350))
    assert score(reply(350), answer) == 0.25
    assert "more than 2,000 boxes" in detections(reply(MOST_BOXES + 1), answer, None)[1]


@pytest.mark.parametrize("iou", [0.3, 0.5, 0.75])
def test_the_matching_is_that_of_pycocotools(iou):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    dice = random.Random(iou)

    def entries(image):
        # On a small grid, so that boxes compete and overlaps tie.
        return [
            {
                "image_id": image,
                "category_id": dice.randint(1, 2),
                "bbox": [dice.randint(2, 4), dice.randint(2, 4), *dice.choices(range(2, 6), k=2)],
                "iscrowd": int(dice.random() < 0.1),
                "area": 1,
                "score": 1,
            }
            for _ in range(dice.randint(0, 12))
        ]

    def data_set(images):
        coco = COCO()
        listed = [each for image in images for each in image]
        for number, each in enumerate(listed, 1):
            each["id"] = number
        coco.dataset = {
            "images": [{"id": image} for image in range(len(images))],
            "categories": [{"id": 1}, {"id": 2}],
            "annotations": listed,
        }
        coco.createIndex()
        return coco

    def corners(entry):
        x, y, width, height = entry["bbox"]
        return x, y, x + width, y + height

    truths, replies = ([entries(image) for image in range(150)] for _ in range(2))
    theirs = COCOeval(data_set(truths), data_set(replies), "bbox")
    theirs.params.iouThrs, theirs.params.areaRng = [iou], [[0, 1e9]]
    theirs.evaluate()
    kinds, missed = {}, Counter()
    for each in filter(None, theirs.evalImgs):
        for number, taken, ignored in zip(
            each["dtIds"], each["dtMatches"][0], each["dtIgnore"][0], strict=True
        ):
            kinds[number] = "ignored" if ignored else "found" if taken else "false"
        missed[each["image_id"]] += sum((each["gtMatches"][0] == 0) & (each["gtIgnore"] == 0))
    assert set(kinds.values()) == {"found", "false", "ignored"}
    for image, (truth, reply) in enumerate(zip(truths, replies, strict=True)):
        answer = [
            {"label": str(each["category_id"]), "box": corners(each), "crowd": each["iscrowd"] == 1}
            for each in truth
        ]
        finds = [Find(str(each["category_id"]), corners(each)) for each in reply]
        expected = [kinds[each["id"]] for each in reply] + ["missed"] * missed[image]
        assert [each.kind for each in match(finds, answer, None, iou)] == expected
