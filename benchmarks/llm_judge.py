"""The LLM judge's agreement and cost on statement rubrics whose truth is known.

PB_JUDGE_BASE=URL PB_JUDGE_MODEL=NAME python benchmarks/llm_judge.py [--captions N] [--together]

Each generated scene has four facts, and a rubric for each. Its caption gets a fact right, wrong
or not at all, in other words than the rubric's. A request holds one rubric, or with --together
all four of a caption, as in a run.
"""

import argparse
import json
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from pbench_fixtures.audit.agreement import Finding
from pbench_fixtures.cli.audit import agreement_table
from pbench_fixtures.config.endpoints import judge_settings
from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.items import Rubric
from pbench_fixtures.core.requests import Backend, Reply, Request
from pbench_fixtures.core.results import Case, Example
from pbench_fixtures.scoring.llm import LlmJudge
from pbench_fixtures.scoring.llm_backend import JudgeBackend
from pbench_fixtures.store.journal import Journal

# By kind: the values that a scene can have, a caption's sentence, and the rubric.
FACTS = {
    "colour": (("red", "blue", "green", "yellow"), "A {} van is at the kerb.", "The van is {}."),
    "count": (("two", "three", "five"), "I can see {} people waiting.", "There are {} people."),
    "text": (("OPEN", "SALE", "EXIT"), 'The word "{}" is on a sign.', 'The sign reads "{}".'),
    "prohibition": (("dog", "cat", "horse"), "A {} stands nearby.", "Must not mention a {}."),
}


def scene(seed: int) -> list[Example]:
    """Half of the rubrics should pass."""
    dice = random.Random(seed)
    sentences, rubrics = ["The photo shows a street."], []
    for kind in dice.sample(sorted(FACTS), len(FACTS)):
        values, sentence, statement = FACTS[kind]
        value, other = dice.sample(values, 2)
        said = dice.choice([value, value, other, None])
        sentences += [sentence.format(said)] if said else []
        passes = (said == value) != (kind == "prohibition")
        rubrics.append((kind, Rubric("statement", (statement.format(value),)), passes))
    caption = " ".join(sentences)
    return [
        Example(str(seed), kind, Case("Describe the image.", (), caption, (rubric,)), passes)
        for kind, rubric, passes in rubrics
    ]


class Logged:
    """Prints each response, so that a judge's failures can be read."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.replies: list[Reply] = []

    def generate(self, request: Request) -> Reply:
        reply = self._backend.generate(request)
        self.replies.append(reply)
        caption = json.loads(request.text)["reply"]
        print(json.dumps([caption, reply.finish, reply.text]), file=sys.stderr, flush=True)
        return reply


def main(captions: int, together: bool) -> None:
    settings = judge_settings("llm")
    if settings.model is None:
        sys.exit("Set PB_JUDGE_MODEL.")
    model = JudgeBackend(settings.model)
    backend = Logged(model)
    scenes = [scene(seed) for seed in range(captions)]
    requests = scenes if together else [[example] for each in scenes for example in each]
    with TemporaryDirectory() as folder, closing(Journal(Path(folder))) as journal:
        judge = LlmJudge(backend, model.name, journal, settings.prompt, {}, settings.max_tokens)

        def examine(examples: list[Example]) -> list[Finding]:
            rubrics = tuple(example.case.rubrics[0] for example in examples)
            try:
                verdicts = judge.judge(replace(examples[0].case, rubrics=rubrics))
                return list(map(Finding, examples, verdicts))
            except ItemError as error:
                return [Finding(example, error) for example in examples]

        with ThreadPoolExecutor(4) as pool:
            findings = [finding for found in pool.map(examine, requests) for finding in found]
    print(f"judge: {judge.identity}", *agreement_table(findings), sep="\n")
    print(f"{sum(each.example.correct for each in findings)} of {len(findings)} should pass")
    replies = backend.replies
    print(
        f"{len(replies)} requests, {sum(each.input_tokens or 0 for each in replies):,} tokens in, "
        f"{sum(each.output_tokens or 0 for each in replies):,} out"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--captions", type=int, default=26)
    parser.add_argument("--together", action="store_true")
    main(**vars(parser.parse_args()))
