import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pbench_fixtures import Reply, ToolCall
from pbench_fixtures.core.logprobs import MOST_LISTED, opening, read_logprobs
from pbench_fixtures.gate.drift.distance import between
from pbench_fixtures.gate.drift.probabilities import parting
from tests.support.drift import position

PROSE = "A small brown dog runs across the wet grass towards a ball"


def reply(*positions, text=None, **fields):
    tokens = read_logprobs(each if "token" in each else position(each) for each in positions)
    return Reply(text or "".join(token.text for token in tokens), logprobs=tokens, **fields)


def kl(p, q):
    return sum(a * math.log(a / b) for a, b in zip(p, q, strict=True))


def shares(weights):
    return {f"t{n}": weight / sum(weights) for n, weight in enumerate(weights)}


def test_drift_is_kl_from_the_baseline_with_the_rest_as_one():
    found = between(reply({"a": 0.7, "b": 0.1}), reply({"a": 0.4, "b": 0.3})).nats
    assert found == pytest.approx(kl([0.7, 0.1, 0.2], [0.4, 0.3, 0.3]), abs=1e-3)


def test_it_is_the_mean_up_to_the_token_at_which_replies_part():
    start = {"It": 0.9, "A": 0.1}
    old = reply(start, {" red": 0.6, " blue": 0.4}, {".": 0.99, "!": 0.01})
    new = reply(start, {" red": 0.4, " blue": 0.6}, {".": 0.01, "!": 0.99})

    assert between(old, new).nats == pytest.approx(kl([0.6, 0.4], [0.4, 0.6]) / 2, abs=1e-3)
    where = parting(old.logprobs, new.logprobs)
    assert (where.shared, where.tokens) == ("It", (" red", " blue"))
    assert where.chances == pytest.approx((0.6, 0.4), abs=1e-3)


def test_a_favourite_that_left_the_list_is_a_large_drift():
    assert between(reply({"a": 0.99, "b": 0.005}), reply({"c": 0.99, "d": 0.005})).nats > 4


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"a": 0.6, "b": 0.339, "c": 0.030}, {"a": 0.6, "b": 0.339, "d": 0.030}),
        ({"a": 0.6, "b": 0.2, "c": 0.1, "d": 0.05}, {"a": 0.6, "b": 0.2}),
        ({".": 0.6, "<|im_end|>": 0.4}, {".": 0.6, "": 0.4}),
        ({" red": 0.6, " blue": 0.4}, {"Ġred": 0.6, "Ġblue": 0.4}),
        ({".": 0.6, "<｜end▁of▁sentence｜>": 0.4}, {".": 0.6, "<｜end of sentence｜>": 0.4}),
        ({"bytes:\\xe7\\x8c": 0.9}, {"\ufffd": 0.9}),
        ({"red": 0.6, "blue": 0.4}, {"▁red": 0.6, "▁blue": 0.4}),
    ],
)
def test_how_a_server_lists_or_spells_tokens_is_no_drift(old, new):
    assert between(reply(old), reply(new)).nats < 0.001
    assert between(reply(new), reply(old)).nats < 0.001


@given(st.lists(st.floats(0.001, 1), min_size=2, max_size=12), st.randoms(use_true_random=False))
def test_a_slight_change_is_a_slight_drift_whatever_is_listed(weights, random):
    moved = [weight * random.uniform(0.98, 1.02) for weight in weights]
    assert 0 <= between(reply(shares(weights)), reply(shares(moved))).nats < 0.002


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (Reply("Red."), Reply(" **red**"), 0),
        (Reply("Red"), Reply("Blue"), 1),
        (Reply("1.5"), Reply("15"), 1),
        (Reply(f"<think>{PROSE}</think>Yes"), Reply("<think>Hm.</think>Yes"), 0),
        (Reply(f"{PROSE}\nAnswer: yes"), Reply(f"{PROSE}\nAnswer: no"), 1),
        (Reply('{"a": 1, "b": 2, "c": 3}'), Reply("a 1 b 2 c 3"), 1),
        (Reply("-3"), Reply("3"), 1),
        (Reply("红色"), Reply("蓝色"), 1),
        (Reply("Red"), Reply("", "truncated"), 1),
        (Reply("No"), Reply("No", "refused"), 1),
        (Reply("Red"), Reply("Red red red red red red red", "truncated"), 1),
        (Reply(PROSE), Reply(PROSE[:28], "truncated"), 0),
        (Reply(PROSE), Reply(PROSE.replace("wet", "dry")), pytest.approx(0.5 + 0.5 / 12)),
        *(
            (
                Reply("", tool_calls=(ToolCall("click", {"x": 1}, id="a"),)),
                Reply("", tool_calls=(ToolCall("click", {"x": x}, id="b"),)),
                x != 1,
            )
            for x in (1, 2)
        ),
    ],
)
def test_words_without_probabilities(old, new, expected):
    assert between(old, new).text == expected


RED, SURE = {"Red": 0.9, "Blue": 0.1}, {" so": 0.9999}
TIED, TIPPED = {"Red": 0.51, "Blue": 0.49}, {"Red": 0.49, "Blue": 0.51}
PENALISED = position({"a": 0.7, "b": 0.3}, "b")


def calling(name, x):
    return {"tool_calls": (ToolCall(name, {"x": x}),)}


@pytest.mark.parametrize(
    ("old", "new", "text", "breaks"),
    [
        (reply(TIED), reply(TIPPED), 0, 0),
        (reply(TIED, **calling("click", 1)), reply(TIPPED, **calling("click", 2)), 0, 0),
        (reply(TIED, **calling("click", 1)), reply(TIPPED, **calling("delete", 1)), 1, 0),
        (reply(TIED, text="Red.\nAnswer: yes"), reply(TIPPED, text="Blue.\nAnswer: no"), 1, 0),
        (reply(TIED), reply(TIPPED, text="Blue" + "!" * 80), 1, 0),
        # A server that gives no position for the end of a reply, and one with a penalty.
        (reply(RED), reply(RED, {"dish": 0.5, "<|im_end|>": 0.45}), 0, 0),
        (reply(PENALISED, RED), reply(PENALISED, position(RED, "Blue")), 0, 0),
        # Another sampler, a stop token that is ignored, and a parser that eats the reply.
        (reply(RED), reply(position(RED, "Blue")), 1, 0),
        (reply(RED), reply(RED, *[{f" {word}": 0.9} for word in PROSE.split()]), 1, 0),
        (reply(RED), reply(RED, text="[removed]"), 1, 0),
        (reply({"Red": 0.85, "Blue": 0.15}), reply({"Red": 0.3, "Blue": 0.7}), 1, 0),
        (reply({"<loc0012>": 0.99}), reply({"<loc0449>": 0.99}), 1, 1),
        (reply(RED), Reply("!" * 40), 1, 1),
        (reply(RED), Reply(""), 1, 1),
        (Reply("Red"), Reply("I'm sorry, but I can't help with that."), 1, 1),
    ],
)
def test_words_count_where_the_probabilities_do_not_explain_them(old, new, text, breaks):
    found = between(old, new)
    assert (found.text, found.breaks) == (text, breaks)


@pytest.mark.parametrize(
    ("late", "breaks"),
    [({" 9": 0.99, " 7": 0.002}, 1), ({" 9": 0.5, " 3": 0.4}, 1), ({" 9": 0.5, " 7": 0.4}, 0)],
)
def test_past_the_opening_the_runs_own_close_calls_tell_a_tie(late, breaks):
    start = [{f" word{n}": 0.9999} for n in range(MOST_LISTED + 50)]
    old = reply(*start, {" 7": 0.99}, SURE)
    stored = replace(old, logprobs=opening(old.logprobs))

    found = between(stored, reply(*start, late, SURE))

    assert (found.nats, found.text, found.breaks) == (0, breaks, breaks)


def test_a_reply_that_is_cut_far_short_counts_only_under_the_same_cap():
    old, new = Reply(PROSE), Reply("A small brown", "truncated")
    assert [between(old, new, same_cap=same).breaks for same in (False, True)] == [0, 1]


def test_a_count_of_zero_is_no_count():
    counts = [(100, 100), (100, 101), (100, 0), (None, 100)]
    replies = [[Reply("", input_tokens=n) for n in pair] for pair in counts]
    assert [between(*each).prompt_tokens for each in replies] == [0, 1, None, None]
