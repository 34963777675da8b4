"""Sends each rubric to the judge that it is for."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from pbench_fixtures.core import registry
from pbench_fixtures.core.errors import ItemError, UsageError
from pbench_fixtures.core.results import Case, Example, Judge, JudgeMode, Verdict
from pbench_fixtures.core.settings import JudgeSettings
from pbench_fixtures.core.tool_calls import in_words
from pbench_fixtures.scoring.corrections import Corrections
from pbench_fixtures.scoring.llm import LlmJudge
from pbench_fixtures.scoring.llm_backend import JudgeBackend
from pbench_fixtures.scoring.non_answers import misses
from pbench_fixtures.scoring.reasoning import without_reasoning
from pbench_fixtures.scoring.rules import RuleJudge
from pbench_fixtures.scoring.scorers import reads_calls, run_scorer
from pbench_fixtures.scoring.screening import Screening
from pbench_fixtures.store.journal import Journal

SET_A_JUDGE = (
    "Set PB_JUDGE_MODEL, with PB_JUDGE_BASE and PB_JUDGE_KEY for its endpoint "
    "(PB_JUDGE_BASE=local for a transformers model)."
)
_OF_ALL_THE_REPLY = ("says", "never_says", "statement")
_KINDS = ("answer", *_OF_ALL_THE_REPLY)


class JudgeRouter:
    """Phrases always go to the rules and statements to the LLM. The mode places short answers."""

    def __init__(
        self,
        mode: JudgeMode = "rule",
        llm: LlmJudge | None = None,
        corrections: Sequence[Example] = (),
        reader: Judge | None = None,
    ) -> None:
        self._mode = mode
        self._corrections = Corrections(corrections)
        self._rules = RuleJudge()
        self.llm, self.reader = llm, reader

    @property
    def identity(self) -> str:
        return self.identity_for(_KINDS)

    @property
    def notes(self) -> tuple[str, ...]:
        if not (self.llm and self.llm.adapted):
            return ()
        return (f"The LLM judge's requests were adapted: {'; '.join(sorted(self.llm.adapted))}.",)

    def identity_for(self, kinds: Collection[str]) -> str:
        """The judges that rubrics of these kinds can meet. A change to another does not matter."""
        names = []
        if any(not self._llm_first(kind) for kind in kinds):
            names.append(self._rules.identity)
        if self.reader and "answer" in kinds:
            names.append(f"reader: {self.reader.identity}")
        if self.llm and ("statement" in kinds or self._llm_takes_answers(kinds)):
            role = self._mode if self._llm_takes_answers(kinds) else "llm rubrics"
            names.append(f"{role}: {self.llm.identity}")
        return self._corrections.added_to(", ".join(names))

    def uses_a_model(self, kinds: Collection[str]) -> bool:
        return "statement" in kinds or ("answer" in kinds and self._mode != "rule")

    def judge(self, case: Case) -> tuple[Verdict, ...]:
        return self._judge_calls(case) if case.tool_calls else self._judge_text(case)

    def _judge_calls(self, case: Case) -> tuple[Verdict, ...]:
        """Phrases and statements are about all of a reply, and short answers about its prose."""
        verdicts = {each: run_scorer(each, case) for each in case.rubrics if reads_calls(each)}
        rest = [rubric for rubric in case.rubrics if rubric not in verdicts]
        prose = without_reasoning(case.reply)
        for text, kinds in (
            (prose, ("answer", "scorer")),
            ("\n".join([prose, *map(in_words, case.tool_calls)]), _OF_ALL_THE_REPLY),
        ):
            rubrics = tuple(rubric for rubric in rest if rubric.kind in kinds)
            found = self._judge_text(replace(case, reply=text, rubrics=rubrics, tool_calls=()))
            verdicts.update(zip(rubrics, found, strict=True))
        return tuple(verdicts[rubric] for rubric in case.rubrics)

    def _judge_text(self, case: Case) -> tuple[Verdict, ...]:
        settled = misses(case) | self._corrections.verdicts(case)
        rubrics = tuple(rubric for rubric in dict.fromkeys(case.rubrics) if rubric not in settled)
        ruled = tuple(r for r in rubrics if r.kind != "scorer" and not self._llm_first(r.kind))
        verdicts = dict(zip(ruled, self._rules.judge(replace(case, rubrics=ruled)), strict=True))
        verdicts |= {each: run_scorer(each, case) for each in rubrics if each.kind == "scorer"}
        unread = tuple(r for r in ruled if r.kind == "answer" and not verdicts[r].decided)
        if unread and self.reader:
            read = zip(unread, self.reader.judge(replace(case, rubrics=unread)), strict=True)
            verdicts |= {rubric: verdict for rubric, verdict in read if verdict.decided}
        referred = tuple(
            rubric
            for rubric in rubrics
            if rubric not in verdicts
            or (self._mode == "hybrid" and rubric.kind == "answer" and _is_open(verdicts[rubric]))
        )
        if referred:
            if self.llm is None:
                raise ItemError(f'The rubric "{referred[0]}" needs an LLM judge. {SET_A_JUDGE}')
            found = self.llm.judge(replace(case, rubrics=referred))
            verdicts.update(zip(referred, found, strict=True))
        verdicts |= settled
        return tuple(verdicts[rubric] for rubric in case.rubrics)

    def _llm_takes_answers(self, kinds: Collection[str]) -> bool:
        return "answer" in kinds and self._mode in ("llm", "hybrid")

    def _llm_first(self, kind: str) -> bool:
        return kind == "statement" or (kind == "answer" and self._mode == "llm")


def _is_open(verdict: Verdict) -> bool:
    return not verdict.decided or verdict.may_be_synonym


class Judges:
    """The models that a judge's settings name, loaded once."""

    def __init__(self, settings: JudgeSettings) -> None:
        if settings.model is None and settings.mode in ("llm", "hybrid"):
            raise UsageError(f"--pb-judge={settings.mode} needs an LLM judge. {SET_A_JUDGE}")
        self._settings = settings
        self._backend = JudgeBackend(settings.model) if settings.model else None
        self._reader = registry.load(registry.READER)() if settings.mode == "reader" else None
        self.screening = Screening()
        """The LLM must pass it before it is trusted."""

    def router(self, journal: Journal, kept: Mapping[str, bool] = {}) -> JudgeRouter:
        """`kept` holds verdicts that the LLM gave before, by `Verdict.key`."""
        settings, llm = self._settings, None
        if self._backend:
            llm = LlmJudge(
                self._backend,
                self._backend.name,
                journal,
                instructions=settings.prompt,
                kept=kept,
                max_tokens=settings.max_tokens,
                screening=self.screening,
            )
        reader = self._reader(journal) if self._reader else None
        return JudgeRouter(settings.mode, llm, settings.corrections, reader)
