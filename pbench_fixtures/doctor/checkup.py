"""Every check in turn. One that fails stops only those that depend on it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVarTuple

from pbench_fixtures.backends.provider import open_alone, provider_class, provider_of, sends_media
from pbench_fixtures.core.errors import PbenchError, UsageError, described
from pbench_fixtures.core.items import PYTHON_SUITE, Suite
from pbench_fixtures.core.redaction import Redactor, public_url
from pbench_fixtures.core.requests import Backend, Part, Reply, Request
from pbench_fixtures.core.settings import Settings
from pbench_fixtures.core.text import count
from pbench_fixtures.doctor import checks, probes
from pbench_fixtures.engine.baselines import path_of, stored_suites, with_baselines_items
from pbench_fixtures.engine.jobs import Ask
from pbench_fixtures.engine.plan import refuse_impossible, refuse_unsendable
from pbench_fixtures.plugin.project import Invocation, read_invocation
from pbench_fixtures.store.baselines import read_baseline

Args = TypeVarTuple("Args")


@dataclass(frozen=True)
class Finding:
    subject: str
    state: Literal["ok", "FAIL", "skip"]
    detail: str


def checkup(pytest_args: Sequence[str]) -> Iterator[Finding]:
    """Findings as they are made, with no secret in them."""
    try:
        invocation = read_invocation(pytest_args)
        refuse_impossible(invocation.settings, recording=invocation.recording)
    except (PbenchError, OSError) as error:
        yield Finding("options", "FAIL", Redactor().message(str(error)))
        yield Finding("the rest", "skip", "every other check needs the options")
        return
    redactor = Redactor.of(invocation.settings)
    for finding in _Doctor(invocation).findings():
        yield replace(finding, detail=redactor.message(finding.detail))


class _Doctor:
    def __init__(self, invocation: Invocation) -> None:
        self._invocation = invocation
        settings = invocation.settings
        self._settings = replace(settings, endpoint=checks.with_one_retry(settings.endpoint))
        self._suites: list[Suite] = []
        self._largest: list[probes.Size] = []
        self._backend: Backend | None = None

    def findings(self) -> Iterator[Finding]:
        settings = self._settings
        gate = "recording" if self._invocation.recording else f"gate {settings.rules.mode}"
        yield Finding("options", "ok", f"backend {settings.backend}, {gate}, in {settings.root}")
        yield from self._check_suites()
        yield from self._check_baselines()
        yield _attempt("judge", checks.check_judge, settings.judge)
        yield from self._check_model()

    def _check_suites(self) -> Iterator[Finding]:
        settings = self._settings
        if self._has_only_python_tests():
            yield Finding("suite", "skip", "the project has only Python tests")
            return
        for suite in checks.load_suites(self._sampled_as_a_run()):
            if not isinstance(suite, Suite):
                yield Finding("suite", "FAIL", str(suite))
                continue
            self._suites.append(suite)
            categories = count(
                len({item.category for item in suite.items}), "category", "categories"
            )
            size = f"{count(len(suite.items), 'item')} in {categories}"
            yield Finding("suite", "ok", f"{suite.name}: {size}")
            # Without a model to show them to, a benchmark's media may not have been fetched.
            if settings.no_media or (suite.builtin and not sends_media(settings)):
                continue
            yield _attempt("media", self._open_media, suite)

    def _sampled_as_a_run(self) -> Settings:
        """A gated run keeps the baseline's items. A damaged baseline has a check of its own."""
        try:
            for name in stored_suites(self._settings):
                read_baseline(path_of(name, self._settings))
        except UsageError:
            return self._settings
        recording = self._invocation.recording
        return self._settings if recording else with_baselines_items(self._settings)

    def _open_media(self, suite: Suite) -> str:
        sizes, problems = checks.open_media(suite, self._settings)
        self._largest = checks.largest([self._largest, sizes])
        if problems:
            raise PbenchError("\n".join(problems))
        distinct = {media.digest for item in suite.items for media in item.media}
        return f"{suite.name}: opened {count(len(distinct), 'file')}"

    def _check_baselines(self) -> Iterator[Finding]:
        if self._invocation.recording or self._settings.rules.mode == "off":
            yield Finding("baseline", "skip", "this run would need none")
            return
        command = self._invocation.record_command
        for suite in self._suites:
            yield _attempt("baseline", checks.check_baseline, suite, self._settings, command)
        if path_of(PYTHON_SUITE, self._settings).exists():
            yield _attempt("baseline", self._python_baseline)

    def _python_baseline(self) -> str:
        stored = count(len(read_baseline(path_of(PYTHON_SUITE, self._settings)).results), "test")
        return f"{PYTHON_SUITE}: holds {stored}; which of them pair shows only when they run"

    def _has_only_python_tests(self) -> bool:
        """pytest then runs no suite, not even the default ones."""
        return (
            not self._invocation.names_suites
            and path_of(PYTHON_SUITE, self._settings).exists()
            and not any(path_of(name, self._settings).exists() for name in self._settings.suites)
        )

    def _check_model(self) -> Iterator[Finding]:
        settings = self._settings
        items = [item for suite in self._suites for item in suite.items]
        provider = provider_class(settings.backend)
        if provider.reads_predictions:
            yield _attempt("model", checks.check_predictions, settings.model_spec, items)
        elif provider.is_called:
            only_tasks = bool(items) and all(item.task for item in items)
            yield from self._check_backend(asks=not only_tasks or provider.is_chat)
        elif self._invocation.names_backend:
            yield Finding("model", "skip", "the blind backend asks no model")
        else:
            # Passing would suggest that the endpoint in PB_API_BASE had been tried.
            remedy = "Add --backend=api or --backend=local, here and to pytest."
            yield Finding("model", "FAIL", f"No backend is chosen, so none was checked. {remedy}")

    def _check_backend(self, *, asks: bool) -> Iterator[Finding]:
        """A user's own tracker need not answer questions."""
        yield (model := _attempt("model", self._open_model, asks))
        modalities = {"sight": lambda: probes.check_sight(self._ask, self._largest)}
        if self._settings.audio:
            modalities["hearing"] = lambda: probes.check_hearing(self._ask)
        for modality, check in modalities.items():
            if model.state != "ok" or not asks:
                yield Finding(modality, "skip", "the model answered no question")
            elif self._settings.no_media:
                yield Finding(modality, "skip", "--pb-no-media sends none")
            else:
                yield _attempt(modality, check)

    def _open_model(self, asks: bool) -> str:
        settings = self._settings
        provider = provider_of(settings.model_spec)
        refuse_unsendable(
            (item for each in self._suites for item in each.items), provider, settings
        )
        self._backend = open_alone(provider)
        if not asks:
            return f"{settings.model} started"
        reply = self._ask(["Reply with the word OK."])
        where = f" at {public_url(settings.endpoint.url)}" if settings.endpoint else ""
        adapted = f" ({'; '.join(reply.adapted)})" if reply.adapted else ""
        return f"{settings.model} answered{where}{adapted}"

    def _ask(self, parts: Sequence[Part]) -> Reply:
        assert self._backend
        asks = [Ask.of(suite, self._settings) for suite in self._suites or [Suite("", ())]]
        ask = max(asks, key=lambda each: each.max_tokens)
        request = Request(tuple(parts), ask.max_tokens, ask.temperature, ask.system, "doctor")
        return Redactor.of(self._settings).reply(self._backend.generate(request))


def _attempt(subject: str, check: Callable[[*Args], str], *args: *Args) -> Finding:
    try:
        return Finding(subject, "ok", check(*args))
    except Exception as error:  # A user's own backend can raise anything.
        return Finding(subject, "FAIL", described(error))
