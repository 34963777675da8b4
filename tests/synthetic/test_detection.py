"""synthetic-detection: its references are what is drawn."""

import json
import re
from statistics import fmean

from PIL import ImageChops

from pbench_fixtures import verify
from pbench_fixtures.suites.synthetic import detection, drawing, series

ITEMS = series.generate("scenes", detection.FORMS, 0, 12)


def asked_for(question, shape):
    """The label that the question wants for a shape, if it wants the shape."""
    wanted = re.match(r"Find every ([\w ]+),", question)[1]
    both = f"{shape.colour} {shape.kind}"
    return {"shape": shape.kind, shape.kind: shape.colour, both: both}.get(wanted)


def inked(shape):
    picture = drawing.draw([shape])
    return ImageChops.invert(picture).getbbox()


def test_the_boxes_are_those_of_the_ink():
    for item in ITEMS[::4]:
        labelled = [(asked_for(item.question, s), s) for s in item.media[0].source.marks]
        reply = [{"label": label, "box": inked(shape)} for label, shape in labelled if label]
        (rubric,) = item.easy_wrong
        strict = {"metric": "detections", "answer": rubric.values[1], "iou": 0.8}
        assert verify(json.dumps(reply), easy_wrong=strict).score == 1, item.id


def test_finding_nothing_is_right_in_a_quarter_of_one_category():
    scores = {
        name: fmean(
            verify("[]", [], easy_wrong=i.easy_wrong).score for i in ITEMS if i.category == name
        )
        for name in detection.FORMS
    }
    assert scores == {"shapes": 0, "colours": 0, "lookalikes": 0.25}
