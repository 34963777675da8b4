"""The end of a run: its results are set against the baselines, and everything is written."""

from __future__ import annotations

import time
import uuid
from dataclasses import replace
from datetime import UTC, datetime

from pbench_fixtures.backends.provider import sends_media
from pbench_fixtures.config.configure import slug
from pbench_fixtures.core.comparison import Comparison
from pbench_fixtures.core.digests import digest, digest_bytes
from pbench_fixtures.core.items import Media
from pbench_fixtures.core.redaction import Redactor
from pbench_fixtures.core.results import Run, Shard
from pbench_fixtures.core.settings import Settings
from pbench_fixtures.engine.baselines import stored_suites
from pbench_fixtures.engine.evaluation import Evaluation
from pbench_fixtures.engine.jobs import Ask
from pbench_fixtures.engine.suite_runs import compared_baselines, python_test_ids, suite_runs
from pbench_fixtures.gate.compare import compare
from pbench_fixtures.media.prepare import Preparer, SentVideo
from pbench_fixtures.reports.artifacts import write_reports
from pbench_fixtures.store.baselines import encode_baseline, write_baselines
from pbench_fixtures.store.earlier import EarlierVerdict
from pbench_fixtures.store.runs import write_run


class RunFolder:
    """Opened before the suites load, so that a run which dies leaves no earlier verdict in it."""

    def __init__(self, settings: Settings, earlier: EarlierVerdict | None = None) -> None:
        self._earlier = earlier or EarlierVerdict()
        self._started, self._clock = datetime.now(UTC), time.monotonic()
        name = f"{self._started:%Y%m%d-%H%M%S}-{slug(settings.model)[-60:]}-{uuid.uuid4().hex[:4]}"
        self._own_path = settings.root / ".pbench" / "runs" / name
        self.path = settings.out or self._own_path
        self._earlier.set_aside(self.path)

    def spare_earlier_run(self) -> None:
        """For a run without items: it leaves a run that is in --pb-out as it was."""
        if self._earlier.restore():
            self.path = self._own_path

    def conclude(
        self, evaluation: Evaluation, faults: tuple[str, ...], record_command: str
    ) -> Comparison:
        settings, suites = evaluation.settings, suite_runs(evaluation)
        run = Run(
            settings.model,
            suites,
            settings.rules,
            settings.baseline,
            Redactor.of(settings).message(record_command),
            evaluation.recording,
            faults,
            evaluation.proofs,
            _shard(evaluation),
            settings.prices,
            self._started.isoformat(timespec="seconds"),
            round(time.monotonic() - self._clock, 2),
            tuple(sorted(stored_suites(settings) - {suite.name for suite in suites})),
        )
        baselines = compared_baselines(evaluation, suites)
        comparison = compare(run, baselines)
        if run.recording and comparison.passed:
            try:
                write_baselines(settings.baseline_folder, run.suites)
            except OSError as error:
                run = replace(run, faults=(f"The baseline cannot be written: {error}",))
                comparison = compare(run, baselines)
        if not (faults or comparison.usage.errors):
            evaluation.end_attempt()
        self._earlier.discard(self.path)
        write_run(self.path, run, baselines)
        write_reports(self.path, comparison, _media(evaluation))
        return comparison


def _shard(evaluation: Evaluation) -> Shard | None:
    if evaluation.settings.shard is None:
        return None
    whole = digest(
        [[(i.id, i.fingerprint) for i in suite.items] for suite in evaluation.plan.suites.values()],
        sorted(python_test_ids(evaluation)),
        [digest_bytes(encode_baseline(each)) for each in evaluation.baselines.values()],
    )
    return Shard(*evaluation.settings.shard, plan=whole)


def _media(evaluation: Evaluation) -> dict[str, Media]:
    settings = evaluation.settings
    found = {media.digest: media for item in evaluation.plan.items for media in item.media}
    preparer = Preparer(settings.cache)
    for suite in evaluation.plan.suites.values() if sends_media(settings) else ():
        sent = Ask.of(suite, settings).media
        for video in (m for item in suite.items for m in item.media if m.kind == "video"):
            found[video.digest] = replace(video, source=SentVideo(video, sent, preparer))
    return evaluation.other_media | found
