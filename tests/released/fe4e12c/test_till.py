import pytest


@pytest.mark.perception(category="follow-up")
@pytest.mark.parametrize("n", range(6))
def test_follow_up(model, checks, n):
    first = model.ask(f"Question {100 + n}?", "till.png")
    checks.must_right(first, {"answer": 100 + n})
    second = model.ask(f"Question {200 + n}? You said: {first}")
    checks.easy_wrong(second, lambda text: 0.5 * text.endswith(str(200 + n)))


class TestParsed:
    @pytest.mark.parametrize("n", range(6))
    def test_a_part_of_the_reply(self, model, checks, n):
        reply = model.ask(f"Question {300 + n}?")
        checks.must_right(reply.rpartition(":")[2], {"answer": 300 + n})


@pytest.fixture
def note():
    return "A grey till."


def test_a_text_from_elsewhere(note, checks):
    checks.must_right(note, {"says": ["till"]})
