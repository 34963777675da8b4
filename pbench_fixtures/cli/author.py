"""`pbench author`: draft a rubric suite from images, review it, and build it after edits."""

from argparse import Namespace
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from pbench_fixtures.authoring import summary
from pbench_fixtures.authoring.draft import Draft
from pbench_fixtures.authoring.models import DraftSettings, locate_model
from pbench_fixtures.authoring.pipeline import Pipeline
from pbench_fixtures.authoring.review import ReviewServer
from pbench_fixtures.cli.arguments import DRAFT_CONCURRENCY, DRAFT_MAX_TOKENS, INTERRUPTED
from pbench_fixtures.cli.console import show
from pbench_fixtures.config.endpoints import judge_settings
from pbench_fixtures.config.options import OPTIONS
from pbench_fixtures.config.values import OptionValue, filled, model_options
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.settings import UNDER_TEST, ModelSpec
from pbench_fixtures.core.text import count


def draft(args: Namespace) -> int:
    out = Draft(args.out)
    pipeline = Pipeline(_settings(args), out)
    show(summary.forecast(pipeline.plan, pipeline.most_calls))
    total = str(len(pipeline.plan.jobs))
    try:
        with closing(pipeline.run()) as outcomes:
            for done, outcome in enumerate(outcomes, 1):
                show([summary.progress(outcome, f"[{done:>{len(total)}}/{total}] ")])
    except KeyboardInterrupt:
        show([("Interrupted. The same command goes on from here.", "yellow")])
        return INTERRUPTED
    finally:
        reused = count(pipeline.reused, "earlier reply", "earlier replies")
        show([(f"Made {count(pipeline.calls, 'call')}, and reused {reused}.", "")])
    show(summary.result(out))
    return 0


def review(args: Namespace) -> None:
    out = Draft(args.out).require()
    with ReviewServer(out) as server, suppress(KeyboardInterrupt):
        show([(f"Open {server.url}", "bold"), ("Each decision is saved. Ctrl-C ends it.", "")])
        show(summary.warnings(out))
        server.serve_forever()
    out.require().build()  # The file may have been edited too.
    show(summary.result(out))


def build(args: Namespace) -> None:
    out = Draft(args.out).require()
    out.build()
    show(summary.result(out))
    summary.require_whole(out)


def _settings(args: Namespace) -> DraftSettings:
    options = {
        option.name: OptionValue(tuple(texts), option.flag, Path())
        for option in OPTIONS
        if (texts := getattr(args, option.key, None))
    }
    local_options = model_options(options.get("model_option"))
    models = [locate_model(spec, local_options) for spec in args.model]
    if local_options and all(model.endpoint for model in models):
        raise UsageError("--pb-model-option is for local models. Remove it, or use NAME@local.")

    def with_timeout(model: ModelSpec) -> ModelSpec:
        return replace(model, endpoint=model.endpoint and filled(model.endpoint, options))

    judge = judge_settings("rule").model
    defaults = DraftSettings(
        images=args.images,
        models=list(map(with_timeout, models)),
        # A draft's judge has the cap of the other models, so its errors name their options.
        judge=judge and with_timeout(replace(judge, role=UNDER_TEST)),
        references=args.references,
        pools=args.pool,
        max_tokens=DRAFT_MAX_TOKENS,
        concurrency=DRAFT_CONCURRENCY,
    )
    return filled(defaults, options)
