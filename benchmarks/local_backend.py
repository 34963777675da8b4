"""The local backend against a plain one-at-a-time `generate` loop on the same model.

    python benchmarks/local_backend.py

Both get the same requests, in float32 on the CPU, taking turns at each workload. Loading is not
timed. Exits 1 if a reply differs or a target is missed.
"""

import argparse
import io
import os
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from pbench_fixtures.backends.local import open_local, resolve
from pbench_fixtures.core.requests import Request
from pbench_fixtures.core.settings import Sampling, Settings
from pbench_fixtures.engine.jobs import Ask, Job
from pbench_fixtures.engine.requests import build_request
from pbench_fixtures.media.prepare import Preparer
from pbench_fixtures.suites import load_suite

MODEL = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"
PROCESSOR = {"do_image_splitting": False}
TARGETS = {"captions": 2.0, "five-questions": 2.0, "short-questions": 1.0}
FIVE_QUESTIONS = (
    "How many shapes are there?",
    "What colour is the background?",
    "Is there any text in the image?",
    "Which shape is the largest?",
    "Is anything in the image red?",
)


def suite_requests(name: str, folder: Path) -> list[Request]:
    """What pbench itself would send, taking the categories in turn."""
    settings = Settings(folder, folder, folder, backend="local", sampling=Sampling(per_category=2))
    suite = load_suite(name, settings)
    ask = replace(Ask.of(suite, settings), max_tokens=128)
    items = sorted(suite.items, key=lambda item: item.category)
    preparer = Preparer(folder)
    return [build_request(Job.of(item, ask), preparer)[0] for item in items[::2] + items[1::2]]


def workloads() -> dict[str, list[Request]]:
    """No picture is in two workloads, so that none gains from another."""
    with tempfile.TemporaryDirectory() as folder:
        captions = suite_requests("synthetic-captions", Path(folder))
        questions = suite_requests("synthetic-qa", Path(folder))
    return {
        "captions": captions[:8],
        "five-questions": [
            Request((request.pictures[0], f"{question} Answer briefly."), max_tokens=128)
            for request in questions[8:11]
            for question in FIVE_QUESTIONS
        ],
        "short-questions": questions[:8],
    }


def plain_loop(folder: Path):
    processor = AutoProcessor.from_pretrained(folder)
    model = AutoModelForImageTextToText.from_pretrained(folder, dtype=torch.float32)

    @torch.inference_mode()
    def answer(request: Request) -> str:
        content = [
            {"type": "text", "text": part}
            if isinstance(part, str)
            else {"type": "image", "image": Image.open(io.BytesIO(part.data))}
            for part in request.parts
        ]
        inputs = processor.apply_chat_template(
            [{"role": "user", "content": content}],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs=dict(PROCESSOR),
        )
        tokens = model.generate(**inputs, do_sample=False, max_new_tokens=request.max_tokens)[0]
        reply = tokens[inputs["input_ids"].shape[1] :]
        return processor.decode(reply, skip_special_tokens=True).strip()

    return lambda requests: [answer(request) for request in requests]


def timed(answer, requests):
    wall, cpu = time.perf_counter(), time.process_time()
    replies = answer(requests)
    return replies, time.perf_counter() - wall, time.process_time() - cpu


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default=MODEL, help="a SmolVLM model or folder")
    parser.add_argument("--only", choices=TARGETS, help="run one workload")
    arguments = parser.parse_args()

    options = {f"processor.{name}": value for name, value in PROCESSOR.items()}
    weights = resolve(arguments.model, options | {"device": "cpu"})
    backend = open_local(weights)
    plain = plain_loop(weights.locate())
    work = workloads()
    warm_up = [replace(work["captions"][0], parts=("Hello",), max_tokens=4)]
    plain(warm_up)
    backend.generate_batch(warm_up)

    print(f"{arguments.model}, {torch.get_num_threads()} threads on {os.cpu_count()} cores\n")
    print("workload         items  tokens  plain s  pbench s  ratio  CPU ratio  target   same")
    met = True
    for name in [arguments.only] if arguments.only else TARGETS:
        requests = work[name]
        expected, plain_wall, plain_cpu = timed(plain, requests)
        replies, wall, cpu = timed(backend.generate_batch, requests)
        same = sum(reply.text == text for reply, text in zip(replies, expected, strict=True))
        tokens = sum(reply.output_tokens for reply in replies)
        print(
            f"{name:<16} {len(requests):>5} {tokens:>7} {plain_wall:>8.1f} {wall:>9.1f} "
            f"{plain_wall / wall:>6.2f} {plain_cpu / cpu:>10.2f} {TARGETS[name]:>7.1f} "
            f"{f'{same}/{len(requests)}':>6}",
            flush=True,
        )
        met &= same == len(requests) and plain_wall / wall >= TARGETS[name]
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
