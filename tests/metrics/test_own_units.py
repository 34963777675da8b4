"""Places whose form says what their units are."""

import pytest

from pbench_fixtures import ItemError, verify
from pbench_fixtures.core.requests import Coordinates
from pbench_fixtures.scoring.metrics.coordinates import find_place

SIZE = (2000, 1000)


@pytest.mark.parametrize("units", ["pixels", "0-100", "0-1000-yx"])
@pytest.mark.parametrize(
    ("reply", "place"),
    [
        ('<points coords="1 1 500 030 2 610 420">tabs (1, 2)</points>', (1000, 30)),
        ('<points alt="tab" coords="1 1 100 100;2 2 500 030"/>', (1000, 30)),
        ("<loc0256><loc0128><loc0768><loc0512> cat ; <loc0001><loc0002>", (250, 250, 1000, 750)),
        ("cat<loc_125><loc_250><loc_500><loc_750><loc_1><loc_2>", (250, 250, 1000, 750)),
        ("click <loc_125><loc_250>", (250, 250)),
    ],
)
def test_the_form_wins_over_the_option(units, reply, place):
    assert find_place(reply, Coordinates(units, SIZE, (1024, 512))) == pytest.approx(place)


def test_a_point_is_no_box():
    rubric = {"metric": "box", "answer": [250, 250, 1000, 750]}
    replies = [
        "<loc_125><loc_250><loc_500><loc_750>",
        "<loc_125><loc_250>",
        '<points coords="1 1 125 250 2 500 750"/>',
    ]
    assert [verify(reply, rubric, image_size=SIZE).score for reply in replies] == [1, 0, 0]


def test_they_need_the_size_of_the_image():
    with pytest.raises(ItemError, match="needs the size of its image"):
        verify("<loc_125><loc_250>", {"metric": "point", "answer": [1, 2, 3, 4]})
