"""Everything that is settled, and can be refused, before the first model call."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec

from pbench_fixtures.backends.provider import Provider, provider_class, sends_media
from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.errors import UsageError, missing_extra
from pbench_fixtures.core.items import PYTHON_SUITE, Item, Suite
from pbench_fixtures.core.redaction import public_json
from pbench_fixtures.core.results import PERTURBATION, SERVED_MODEL, Result
from pbench_fixtures.core.settings import Settings
from pbench_fixtures.engine.annotations import slice_fields
from pbench_fixtures.engine.groups import with_groups
from pbench_fixtures.engine.jobs import PROMPT_VERSION, Ask, Job
from pbench_fixtures.engine.order import for_certifying, round_robin, take_shard
from pbench_fixtures.gate.pairing import refuse_unknown_fields
from pbench_fixtures.gate.requirements import must_be_run
from pbench_fixtures.scoring.judge import SET_A_JUDGE
from pbench_fixtures.scoring.metrics.boxes import has_box
from pbench_fixtures.store.baselines import refuse_blind
from pbench_fixtures.suites import load_suite

FROM_REPLIES = ("adapted", SERVED_MODEL, "system_fingerprint")
"""The settings that are known only once the replies are in."""
_MOST_LISTED = 8


@dataclass(frozen=True)
class Plan:
    suites: Mapping[str, Suite]
    """Whole samples, also in a shard."""
    items: tuple[Item, ...]
    """What this run asks, in order."""

    @property
    def all_suites(self) -> dict[str, Suite]:
        return {**self.suites, PYTHON_SUITE: Suite(PYTHON_SUITE, (), builtin=False)}


def refuse_impossible(settings: Settings, *, recording: bool) -> None:
    """Raise if a run would pay for every call, and could then neither record nor pass."""
    if recording and settings.shard:
        raise UsageError(
            "A shard cannot update a baseline. Run every shard without --snapshot-update, "
            "then pbench merge and pbench accept."
        )
    if recording and provider_class(settings.backend).is_guess:
        refuse_blind(settings.baseline_folder)
    if not recording and settings.rules.mode == "certify" and not settings.rules.tolerance:
        raise UsageError(
            "--pb-gate=certify needs a tolerance: no number of items can show that an unchanged "
            "model lost exactly nothing. Add the drop that you accept, such as --pb-tolerance=5."
        )


def make_plan(settings: Settings) -> Plan:
    suites: dict[str, Suite] = {}
    for spec in settings.suites:
        suite = load_suite(spec, settings)
        _check(suite, settings)
        notes = (*suite.notes, *_unused_prompt(suite, settings))
        _add(suites, spec, replace(suite, items=with_groups(suite.items), notes=notes))
    clean = list(suites.values())
    for perturbation in settings.perturbations if clean else ():
        from pbench_fixtures.suites.perturbed import perturbed

        copies = [
            perturbed(suite, perturbation, settings.root, settings.pdf_dpi) for suite in clean
        ]
        if not any(copy.items for copy in copies):
            raise UsageError(
                f"--pb-perturb={perturbation} can change no item. {copies[0].notes[0]}"
            )
        for copy in filter(lambda copy: copy.items, copies):
            _add(suites, f"--pb-perturb={perturbation}", copy)
    if clean:
        fields = {name for suite in clean for item in suite.items for name in slice_fields(item)}
        refuse_unknown_fields(settings.rules.gate_by, fields)
    items = round_robin(item for suite in suites.values() for item in suite.items)
    if not settings.rules.stop_early:
        items.sort(key=lambda item: list(suites).index(item.suite))
    elif settings.rules.mode == "certify":
        items = for_certifying(items, must_be_run(items, settings.rules))
    return Plan(suites, tuple(take_shard(items, *settings.shard) if settings.shard else items))


def under_test(suite: Suite, settings: Settings) -> dict[str, str]:
    """The settings that a report sets against the baseline's. No secret and no URL is in them."""
    ask = Ask.of(suite, settings)
    conversations = [item.conversation for item in suite.items if item.conversation]
    is_as_written = bool(conversations) and len(conversations) == len(suite.items)
    if is_as_written:
        ask = Job.of(suite.items[0], ask).ask
    described = {
        "backend": settings.backend,
        "model": settings.model,
        "api": settings.endpoint and settings.endpoint.api != "chat" and settings.endpoint.api,
        "revision": settings.revision,
        "repeats": settings.repeats > 1 and str(settings.repeats),
        PERTURBATION: suite.perturbation,
        "coordinates": None if settings.coordinates == "pixels" else settings.coordinates,
        "model_options": settings.model_options and public_json(settings.model_options),
    }
    if provider_class(settings.backend).is_called:
        if any(has_box(rubric) for item in suite.items for rubric in item.rubrics):
            described["coordinates"] = settings.coordinates or "pixels"
        extra_body = (
            {**suite.extra_body, **settings.endpoint.extra_body} if settings.endpoint else {}
        )
        described |= {
            "max_tokens": str(ask.max_tokens),
            "temperature": f"{ask.temperature:g}",
            "prompt": None
            if is_as_written
            else _custom(ask.prompt) or f"built-in {PROMPT_VERSION}",
            "image_detail": ask.image_detail,
            "system_prompt": _custom(ask.system),
            "extra_body": extra_body and public_json(extra_body),
            "max_image_side": str(ask.media.max_side),
            "jpeg_quality": str(ask.media.jpeg_quality),
        }
        # What Python tests will show is not known yet.
        may_draw = suite.name == PYTHON_SUITE and settings.pdf_dpi
        if may_draw or ask.draws_pdf(media for item in suite.items for media in item.media):
            described["pdf_dpi"] = str(ask.media.pdf_dpi)
            described["pdf_max_side"] = str(ask.media.pdf_max_side)
        if _has_video(suite.items):
            described |= {"frames": str(ask.media.frames), "audio": str(ask.media.audio).lower()}
    return {name: str(value) for name, value in described.items() if value}


def with_what_answered(described: Mapping[str, str], results: Iterable[Result]) -> dict[str, str]:
    """`under_test`, with the settings in `FROM_REPLIES`."""
    replies = [each.reply for result in results for each in result.each_repeat if each.reply]
    found = {
        "adapted": {change for reply in replies for change in reply.adapted},
        SERVED_MODEL: {reply.served_model for reply in replies},
        "system_fingerprint": {reply.system_fingerprint for reply in replies},
    }
    listed = {
        name: "; ".join(sorted(values - {""})[:_MOST_LISTED]) for name, values in found.items()
    }
    return {name: value for name, value in {**described, **listed}.items() if value}


def refuse_unsendable(items: Iterable[Item], provider: Provider, settings: Settings) -> None:
    for item in items:
        if cause := why_unsendable(item, provider, settings):
            raise UsageError(f"{item.suite}, item {item.id}: {cause}")


def why_unsendable(item: Item, provider: Provider, settings: Settings) -> str | None:
    """Why this model cannot be asked an item's conversation, with the remedy."""
    if item.conversation is None:
        return None
    sent = item.conversation.without_media() if settings.no_media else item.conversation
    if provider.runs_on == "device" and not settings.fetch_urls and "image_url" in sent.part_types:
        return (
            f"The {settings.backend} backend needs the bytes of a picture that is given by its "
            "URL. Give a path to a copy of it, or let pbench download it with --pb-fetch-urls."
        )
    return provider.cannot_take(sent)


def _add(suites: dict[str, Suite], spec: str, suite: Suite) -> None:
    if suite.name.lower() in (PYTHON_SUITE, *map(str.lower, suites)):
        raise UsageError(
            f'{spec}: the suite name "{suite.name}" is taken, and each suite needs a baseline '
            "file of its own. Rename it, or run it separately."
        )
    suites[suite.name] = suite


def _unused_prompt(suite: Suite, settings: Settings) -> list[str]:
    if (settings.prompt or suite.prompt) and any(item.conversation for item in suite.items):
        return ["The prompt was not applied to conversations, which are sent as they are written."]
    return []


def _custom(text: str | None) -> str | None:
    return text and f"custom {digest(text)[:8]}"


def _has_video(items: Sequence[Item]) -> bool:
    return any(media.kind == "video" for item in items for media in item.media)


def _check(suite: Suite, settings: Settings) -> None:
    if not suite.items:
        raise UsageError(f"{suite.name}: the suite has no items. Check its file.")
    if sends_media(settings) and _has_video(suite.items) and not find_spec("av"):
        raise missing_extra("video", f"Suite {suite.name}")
    unlabelled = next((item for item in suite.items if not item.labelled), None)
    needs_scores = settings.rules.mode not in ("off", "same")
    if needs_scores and unlabelled and unlabelled.conversation:
        add = 'To score it, end it with the assistant\'s turn or give it "must_right". '
        raise UsageError(
            f"{suite.name}, item {unlabelled.id}: has nothing to check, so it cannot be gated on "
            "scores. To ask whether the model is still the same, which needs no references, record "
            f"and run with --pb-gate=same. {'' if suite.builtin else add}"
            "To collect the replies alone, use --pb-gate=off."
        )
    if needs_scores and unlabelled:
        raise UsageError(
            f"{suite.name}: this split has no answers, so it cannot be gated. "
            "Run it with --pb-gate=off, and then pbench export."
        )
    if settings.judge.model is None:
        for item in suite.items:
            if any(rubric.kind == "statement" for rubric in item.rubrics):
                raise UsageError(
                    f"{suite.name}, item {item.id}: a rubric in plain words needs an LLM judge. "
                    + SET_A_JUDGE
                )
