"""The queue and a sender, without pytest's plugin around them."""

import threading

import pytest

from pbench_fixtures.backends.provider import Provider
from pbench_fixtures.core.errors import FatalError, ItemError, OutageError
from pbench_fixtures.core.requests import Answer, Reply
from pbench_fixtures.engine.interfaces import Share
from pbench_fixtures.engine.jobs import Ask, Job
from pbench_fixtures.engine.queue import Limits, RequestQueue
from pbench_fixtures.engine.sender import Sender


class Kept(dict):
    def get(self, job):
        return super().get(job.id)

    def put(self, job, answer):
        self[job.id] = answer


def jobs(*ids):
    return [Job("s", name, name, (), Ask(8)) for name in ids]


@pytest.fixture
def kept():
    return Kept()


@pytest.fixture
def queue_with(run_settings, kept):
    return lambda **limits: RequestQueue(run_settings, Limits(**limits), kept, None, {})


def taken(queue, worker="w", most=10):
    return [job.id for job in queue.take(worker, most, False)]


def test_a_single_question_goes_before_a_batch_and_nothing_is_sent_twice(queue_with, kept):
    queue, kept["b"] = queue_with(), Answer(Reply("kept"))
    queue.submit("w", jobs("a", "b", "c"), "batch")
    queue.submit("w", jobs("single", "a"))

    assert taken(queue) == ["single", "a", "c"]
    ticket = queue.wait(("s", "b"))
    assert (ticket.answer.reply.text, ticket.reused) == ("kept", True)


def test_a_job_that_is_released_under_a_waiting_test_is_no_outcome(queue_with):
    queue = queue_with()
    queue.submit("w", jobs("a"))
    threading.Timer(0.05, queue.release, [("s", "a")]).start()
    assert queue.wait(("s", "a")) is None


def test_limits_hold_and_a_worker_may_be_kept_to_its_own_batch(queue_with):
    queue = queue_with(in_all=3, each=2, own_only=True)
    queue.submit("one", jobs("a", "b", "c"), "first")
    queue.submit("two", jobs("x", "y"), "second")
    assert (taken(queue, "one"), taken(queue, "two")) == (["a", "b"], ["x"])
    queue.deliver(("s", "a"), Answer(Reply("")))
    assert taken(queue, "two") == ["y"]


def test_an_item_whose_test_never_asked_is_not_sent(queue_with):
    queue = queue_with()
    queue.submit("w", jobs("a", "b"), "batch")
    queue.release(("s", "a"))
    assert taken(queue) == ["b"]


def test_a_reply_that_arrives_after_the_end_is_still_kept(queue_with, kept):
    queue = queue_with()
    queue.submit("w", jobs("a"))
    taken(queue)
    queue.end()
    assert not queue.deliver(("s", "a"), Answer(Reply("late")))
    assert kept["a"].reply.text == "late"


def send(queue, generate, run_settings, calls=1):
    class Scripted(Provider):
        def open(self, caller):
            return self

    provider = Scripted(run_settings.model_spec)
    provider.generate = generate
    return Sender(provider, queue, Share("w", calls), run_settings.cache)


@pytest.mark.parametrize(
    ("error", "fault", "calls"),
    [
        (ItemError("odd"), None, 8),
        (ValueError("odd"), None, 8),
        (FatalError("bad key"), "bad key", 1),
        (OutageError("no reply"), "The endpoint is down. no reply", 4),
    ],
)
def test_an_error_ends_its_item_or_the_run(queue_with, run_settings, error, fault, calls):
    queue, asked = queue_with(), []

    def generate(request):
        asked.append(request.id)
        raise error

    queue.submit("w", jobs(*"abcdefgh"), "batch")
    sender = send(queue, generate, run_settings)
    queue.leave_batch("w")
    queue.end()
    sender.join()

    assert (queue.fault, len(asked)) == (fault, calls)


def test_a_sender_makes_as_many_calls_at_once_as_its_share(queue_with, run_settings):
    queue, together = queue_with(), threading.Barrier(3, timeout=30)

    def generate(request):
        together.wait()
        return Reply(request.text)

    queue.submit("w", jobs(*"abcdef"), "batch")
    sender = send(queue, generate, run_settings, calls=3)
    replies = [queue.wait(("s", name)).answer.reply.text for name in "abcdef"]
    queue.end()
    sender.join()

    assert replies == list("abcdef")
