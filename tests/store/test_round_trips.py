from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.results import Check, GateRules, Result, Run, SuiteRun, Verdict
from pbench_fixtures.store.baselines import decode_baseline, encode_baseline
from pbench_fixtures.store.runs import read_run, read_run_baselines, write_run
from tests.support.results import suite_of

text = st.text(max_size=12)
checks = st.lists(
    st.builds(Check, st.builds(Verdict, st.booleans()), text=st.none() | text), max_size=3
).map(tuple)
results = st.builds(
    Result,
    suite=st.just("s"),
    id=text,
    category=text,
    group=text,
    fingerprint=text,
    reply=st.builds(Reply, text, st.sampled_from(["stop", "truncated", "refused"])),
    score=st.floats(0, 1),
    must_right=checks,
    easy_wrong=checks,
    critical=st.booleans(),
)


@st.composite
def suites(draw):
    drawn = draw(st.lists(results, max_size=4, unique_by=lambda result: result.id))
    ordered = tuple(sorted(drawn, key=lambda result: result.id))
    described = draw(st.dictionaries(text, text, max_size=2))
    return SuiteRun("s", ordered, described, draw(text), len(ordered), sighted=draw(st.booleans()))


@given(suites())
def test_a_baseline_comes_back_whole_also_from_a_windows_checkout(suite):
    data = encode_baseline(suite)
    assert decode_baseline(data, "f") == suite
    assert decode_baseline(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"), "f") == suite
    assert encode_baseline(replace(suite, results=suite.results[::-1])) == data


@settings(max_examples=20)
@given(suites())
def test_a_run_comes_back_whole(tmp_path_factory, suite):
    folder = tmp_path_factory.mktemp("run")
    run = Run("model", (suite,), GateRules(alpha=0.1), "old", prices=(1, 2))
    write_run(folder, run, {"s": suite})
    assert (read_run(folder), read_run_baselines(folder)) == (run, {"s": suite})


WHOLE = encode_baseline(suite_of({"a": [1, 0, 0.5]}))


@given(st.integers(0, len(WHOLE) - 2))
def test_a_baseline_cut_anywhere_is_refused(length):
    with pytest.raises(UsageError, match="damaged"):
        decode_baseline(WHOLE[:length], "f")


@given(st.binary() | st.text().map(str.encode))
def test_arbitrary_bytes_are_refused_with_a_message(data):
    with pytest.raises(UsageError):
        decode_baseline(data, "f")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"format":5', b'"format":6', "Upgrade pbench"),
        (b'"id":"a1.0"', b'"id":"a0.0"', "damaged"),
        (b'"score":1,', b'"score":7,', "line 4"),
    ],
)
def test_an_edited_baseline_is_refused(old, new, message):
    with pytest.raises(UsageError, match=message):
        decode_baseline(WHOLE.replace(old, new), "f")


def test_a_run_that_lost_results_is_refused(tmp_path):
    write_run(tmp_path, Run("model", (suite_of({"a": [1, 0]}),), GateRules(), "old"), {})
    path = tmp_path / "results.jsonl"
    path.write_text(path.read_text().splitlines()[0])
    with pytest.raises(UsageError, match="1 of 2 results"):
        read_run(tmp_path)
