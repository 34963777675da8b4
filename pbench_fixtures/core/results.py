"""What a run measured. A baseline is a `SuiteRun` too, without its questions and rubrics."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol, TypeAlias

from pbench_fixtures.core.conversations import ShownMessage
from pbench_fixtures.core.items import Key, Rubric
from pbench_fixtures.core.requests import Coordinates, Finish, Reply
from pbench_fixtures.core.tool_calls import ToolCall

GateMode: TypeAlias = Literal["regression", "certify", "items", "same", "off"]
Proven: TypeAlias = Literal["regressed", "changed", "certified"]
JudgeMode: TypeAlias = Literal["rule", "reader", "llm", "hybrid"]
LOGGED = "logged by "
"""How the `judge` starts where another harness gave the scores."""
PERTURBATION = "perturbation"
"""Among the settings of a suite that is a perturbed copy of another."""
SERVED_MODEL = "served_model"
REPORTED = ("commit", SERVED_MODEL, "system_fingerprint")
"""Settings that the model's host reports. Where one is missing, it is unknown."""
MOST_SLICE_VALUES = 40
"""A field with more values than this is a comment, not a slice."""
COMPUTED_SLICES = frozenset({"answer type", "image count", "resolution"})
"""Those that pbench adds to a suite's own."""


@dataclass(frozen=True, slots=True)
class Verdict:
    passed: bool
    reason: str = ""
    decided: bool = True
    """False when the rules cannot tell. That is never a pass."""
    value: float | None = None
    """From 0 to 1, where a scorer gave a number. It passes at 1."""
    key: str = field(default="", compare=False)
    """For an LLM's verdict: a digest of the judge, the question, the reply and the rubric."""
    may_be_synonym: bool = field(default=False, compare=False)
    """The reply names something else. Only an LLM could know it for the same thing."""

    @property
    def credit(self) -> float:
        return float(self.passed) if self.value is None else self.value


@dataclass(frozen=True)
class Case:
    """What a judge is shown. It sees no media."""

    question: str
    choices: tuple[str, ...]
    reply: str
    rubrics: tuple[Rubric, ...]
    coordinates: Coordinates | None = None
    others: tuple[Rubric, ...] = field(default=(), compare=False)
    """The item's other rubrics, which tell whether a refusal is the right answer."""
    tool_calls: tuple[ToolCall, ...] = ()
    in_conversation: bool = field(default=False, compare=False)
    """A scorer may then read the reply's `tool_calls`, whether or not it has any."""


@dataclass(frozen=True)
class Example:
    """A reply with one rubric, and the verdict that it is known to deserve."""

    id: str
    kind: str
    case: Case
    correct: bool


class Judge(Protocol):
    @property
    def identity(self) -> str:
        """Changes whenever the same case might get other verdicts."""

    def judge(self, case: Case) -> tuple[Verdict, ...]:
        """One verdict per rubric, or a `PbenchError`. Called from several threads."""


@dataclass(frozen=True, slots=True)
class Check:
    """A rubric with its verdict."""

    verdict: Verdict
    rubric: Rubric | None = None
    """None in a baseline."""
    text: str | None = None
    """What was judged, where a Python test checked something other than its first reply."""
    asked: tuple[str, tuple[str, ...]] | None = None
    """The question and choices that `text` answers."""
    rubric_key: str = ""
    """`Rubric.key`, in a baseline. Empty if it is unknown."""
    tool_calls: tuple[ToolCall, ...] = ()
    """Those that came with `text`."""

    @property
    def key(self) -> str:
        return self.rubric.key if self.rubric else self.rubric_key


@dataclass(frozen=True, slots=True)
class Turn:
    """The reply to a question that a Python test asked after its first."""

    asked: str
    text: str
    finish: Finish = "stop"
    coordinates: Coordinates | None = field(default=None, compare=False)
    tool_calls: tuple[ToolCall, ...] = ()


@dataclass(frozen=True, slots=True)
class Distance:
    """How far apart two replies to one request are. None is what could not be measured."""

    nats: float | None
    """The drift of their next-token probabilities."""
    text: float
    """From 0 to 1, for a difference in their words that those probabilities do not explain."""
    prompt_tokens: float | None
    """1 if the server counted the request as another number of tokens, and otherwise 0."""
    breaks: float = 0.0
    """1 if one overrules a token that the other was sure of, or only one is no answer at all."""


@dataclass(frozen=True, slots=True)
class Reask:
    """One more try at an item, to settle a large drop or to tell drift from noise.

    It is no part of the item's score.
    """

    score: float | None = None
    """None if the item could not be asked, or got no score."""
    reply: Reply | None = None
    unread: bool = False
    reused: bool = False
    calls: int = 0
    error: str | None = None
    """Why it has no score."""


@dataclass(frozen=True, slots=True)
class Result:
    suite: str
    id: str
    category: str
    group: str
    fingerprint: str
    reply: Reply | None = None
    score: float | None = None
    """From 0 to 1. None on an error, and on a split without answers."""
    must_right: tuple[Check, ...] = ()
    easy_wrong: tuple[Check, ...] = ()
    error: str | None = None
    critical: bool = False
    question: str = ""
    choices: tuple[str, ...] = ()
    media: tuple[str, ...] = ()
    """Digests, which name the thumbnails of a run."""
    slices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    blind: float | None = None
    """What the blind prior scores on this item."""
    reused: bool = False
    measures: Mapping[str, Any] = field(default_factory=dict)
    """JSON values from a task's metric, from which its official figure is pooled."""
    given: str | None = None
    """A task's input, without which a chat model's reply cannot be exported."""
    asked: str = ""
    """`Item.asked` of the first question. Empty if it is unknown, as in another harness's log."""
    later: tuple[Turn, ...] = ()
    recorded: float | None = None
    """For a baseline's reply that was scored again: the score that it was recorded with."""
    repeats: tuple[Result, ...] = ()
    """Each time that it was asked, under --pb-repeats. The fields above are the worst one's."""
    stored: float | None = None
    """For a baseline's entry that the user's code scores: its score before today's rubrics."""
    unchecked: int = 0
    """For such an entry: how many more checks it has than the same code made on the new reply."""
    application: bool = False
    """The test's own code is under test too, so it pairs by id alone."""
    from_elsewhere: bool = False
    """The test checked a text that it did not get from the `model` fixture."""
    own_checks: bool = False
    """The test of a suite's item checked other rubrics than the item's."""
    measured: str | None = None
    """What a task's metric scored, where that was not the reply."""
    reasks: tuple[Reask, ...] = ()
    conversation: tuple[ShownMessage, ...] = ()
    noise: Distance | None = None
    """Under the gate `same`: how far a second reply of the same endpoint was from the first."""

    @property
    def is_answered(self) -> bool:
        """Whether it has a reply that counts, with or without references to score it by."""
        return self.score is not None or (self.reply is not None and self.error is None)

    @property
    def each_repeat(self) -> tuple[Result, ...]:
        return self.repeats or (self,)

    @property
    def unstable(self) -> bool:
        return len({each.score for each in self.repeats}) > 1

    @property
    def key(self) -> Key:
        return self.suite, self.id

    @property
    def checks(self) -> tuple[Check, ...]:
        return self.must_right + self.easy_wrong

    @property
    def prediction(self) -> str | None:
        return self.reply.text if self.reply else None

    @property
    def whole_reply(self) -> str:
        """The reply's text and its calls."""
        return self.reply.whole if self.reply else ""

    @property
    def missed(self) -> bool:
        return not all(check.verdict.passed for check in self.must_right)

    @property
    def unread(self) -> bool:
        """Whether its score rests on a check that the judge could not decide."""
        if self.repeats:
            return any(each.unread for each in self.repeats)
        if any(check.verdict.decided and not check.verdict.passed for check in self.must_right):
            return False
        return not all(check.verdict.decided for check in self.checks)


def by_category(results: Sequence[Result]) -> dict[str, list[Result]]:
    categories: defaultdict[str, list[Result]] = defaultdict(list)
    for result in results:
        categories[result.category].append(result)
    return dict(sorted(categories.items()))


def gated_score(must_right: Sequence[bool], easy_wrong: Sequence[float]) -> float:
    """0 on any Must-Right miss, and otherwise the mean of the Easy-Wrong checks."""
    if not all(must_right):
        return 0.0
    return sum(easy_wrong) / len(easy_wrong) if easy_wrong else 1.0


@dataclass(frozen=True)
class SuiteRun:
    name: str
    results: tuple[Result, ...]
    """In order of id."""
    settings: Mapping[str, str]
    """What is under test: model, decoding, prompt, image size. A baseline's may differ."""
    judge: str
    planned: int
    """The size of the whole sample. Fewer results make the run partial."""
    builtin: bool = False
    sighted: bool = True
    notes: tuple[str, ...] = ()
    whole: bool = False
    """The sample is known to be all that the source has."""
    removed: tuple[str, ...] = ()
    """The ids in its baseline that the source no longer has."""
    skipped: tuple[str, ...] = ()
    """The ids that were selected, and whose tests gave no result."""
    dropped: tuple[str, ...] = ()
    """The ids that have no result, perhaps because of what the model replied."""

    def named(self, name: str) -> SuiteRun:
        if name == self.name:
            return self
        return replace(self, name=name, results=tuple(replace(r, suite=name) for r in self.results))

    @property
    def partial(self) -> bool:
        return len(self.results) < self.planned

    @property
    def narrowed(self) -> bool:
        """Whether the user selected only a part of the sample."""
        return len(self.results) + len(self.skipped) < self.planned

    @property
    def is_unlabelled(self) -> bool:
        """Whether it has replies, and no references to score any of them by."""
        answered = [result for result in self.results if result.is_answered]
        return bool(answered) and all(result.score is None for result in answered)

    @property
    def is_logged(self) -> bool:
        return self.judge.startswith(LOGGED)

    @property
    def is_blind(self) -> bool:
        return self.settings.get("backend") == "blind"

    @property
    def is_guessed(self) -> bool:
        """Whether it holds only the blind backend's guesses, and nothing of an application's."""
        own = any(result.application or result.from_elsewhere for result in self.results)
        return self.is_blind and not own


@dataclass(frozen=True)
class GateRules:
    mode: GateMode = "regression"
    alpha: float = 0.05
    tolerance: float = 0.0
    """In points, from 0 to 100."""
    max_error_rate: float = 0.0
    stop_early: bool = False
    every_miss_fails: bool = False
    gate_by: tuple[str, ...] = ()
    """The slices whose values are gated as categories are."""
    require: tuple[str, ...] = ()
    """Each as `Requirement.parse` takes it."""
    max_drift: float = 0.0125
    """In nats."""
    loosened: dict[str, str] = field(default_factory=dict, compare=False)
    """The variables in the environment that made these rules easier to pass, with their values."""

    def forbids_miss(self, result: Result, before: Result | None) -> bool:
        """Whether a Must-Right miss fails the run by itself."""
        is_new = before is not None and not before.missed
        return result.critical or self.every_miss_fails or (self.mode == "items" and is_new)


@dataclass(frozen=True)
class Proof:
    """What was shown of a row before the run was over, and so ended it."""

    suite: str
    category: str
    p: float | None = None
    shows: Proven = "regressed"


@dataclass(frozen=True)
class Shard:
    index: int
    count: int
    plan: str
    """A digest of the whole sample and its baseline, equal in shards that belong together."""


@dataclass(frozen=True)
class Run:
    model: str
    suites: tuple[SuiteRun, ...]
    rules: GateRules
    baseline: str
    """The name or folder that it was compared with."""
    record_command: str = "pytest --snapshot-update"
    recording: bool = False
    """The run replaces the baseline, so changes against the old one do not fail it."""
    faults: tuple[str, ...] = ()
    """Why it cannot pass whatever its scores are: an interrupt, a lost worker, a bad key."""
    proofs: tuple[Proof, ...] = ()
    shard: Shard | None = None
    prices: tuple[float, float] | None = None
    """Per million input and output tokens."""
    started: str = ""
    seconds: float = 0.0
    not_run: tuple[str, ...] = ()
    """The baseline's other suites."""

    def original_of(self, name: str) -> str:
        """The name of the suite that a perturbed one is a copy of. Any other suite is its own."""
        clean = [suite.name for suite in self.suites if PERTURBATION not in suite.settings]
        # The name that a user gave may have a + of its own.
        starts = [each for each in clean if name == each or name.startswith(f"{each}+")]
        return max(starts, key=len, default=name.rpartition("+")[0] or name)

    @property
    def stopped_as(self) -> Proven | None:
        """What ended it early, if anything did."""
        return self.proofs[0].shows if self.proofs else None

    @property
    def is_cut_short(self) -> bool:
        """Whether it ended red before its last item. What it did not reach is then no news."""
        return bool(self.faults) or self.stopped_as in ("regressed", "changed")

    @property
    def retry(self) -> str:
        """How to ask again for the items that ended in an error."""
        is_logged = any(suite.is_logged for suite in self.suites)
        return "run the harness again" if is_logged else "run it again with --pb-resume"
