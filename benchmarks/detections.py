"""The CPU time of `detections` on 500 boxes in each form, and on replies past its limits.

python benchmarks/detections.py
"""

import json
import random
import time

from pbench_fixtures import verify

BOXES = 500
SIZE = (1000, 1000)
FORMS = {
    "JSON": lambda boxes: json.dumps([{"bbox_2d": box, "label": "car"} for box in boxes]),
    "JSON with single quotes": lambda boxes: str([{"box": box, "label": "car"} for box in boxes]),
    "lines": lambda boxes: "\n".join(f"car: {box}" for box in boxes),
    "Florence-2": lambda boxes: "car" + "".join(f"<loc_{n}>" for box in boxes for n in box),
}


def scattered(count: int) -> list[list[int]]:
    """All have one label, so every box is compared with every other."""
    dice = random.Random(0)
    corners = [(dice.randrange(940), dice.randrange(940)) for _ in range(count)]
    return [[x, y, x + dice.randint(20, 59), y + dice.randint(20, 59)] for x, y in corners]


def measure(name: str, reply: str) -> None:
    answer = [{"label": "car", "box": box} for box in scattered(BOXES)]
    start = time.process_time()
    found = verify(reply, easy_wrong={"metric": "detections", "answer": answer}, image_size=SIZE)
    print(f"{name:42} score {found.score:.2f}  {time.process_time() - start:.2f} CPU-seconds")


if __name__ == "__main__":
    for name, write in FORMS.items():
        measure(f"{BOXES} boxes, {name}", write(scattered(BOXES)[::-1]))
    for count in (2000, 2001, 100_000):
        for name, write in FORMS.items():
            measure(f"{count:,} boxes, {name}", write(scattered(count)))
    for loop in ("[", '{"a":', '{"a":1}', "1, ", " ", "<loc_1>", "no ", ":\n", "(1, 2) "):
        measure(f"390,000 characters of {loop!r}", "car" + loop * (390_000 // len(loop)) + "car")
