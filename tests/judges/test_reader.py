"""--pb-judge=reader. The tests that need its real model share one copy of it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from pbench_fixtures import verify
from pbench_fixtures.core.items import Rubric
from pbench_fixtures.core.results import Case
from pbench_fixtures.scoring.batching import Batcher
from pbench_fixtures.scoring.reader import Reader
from pbench_fixtures.store.journal import Journal
from tests.support.project import number

WHICH = ("Which box fits the cup better?", ("Box A", "Box B"))
PETS = ("What is on the sofa?", ("a cat", "a dog", "a blanket"))
CRACKED = ("Is the rim of the cup cracked?", ())
HOW_MANY = ("How many cups are there?", ())


class Credulous:
    """Stands in for the model: it picks the ending in one place, and confirms anything."""

    def __init__(self, place=0):
        self.place, self.queries = place, []

    def __call__(self, query):
        self.queries.append(query)
        place = 0 if query.prompt.startswith("Premise") else self.place
        return [float(index == place) for index in range(len(query.endings))]


@pytest.fixture
def read(tmp_path):
    with closing(Journal(tmp_path)) as journal:

        def run(model, asked, reply, answer):
            case = Case(*asked, reply, (Rubric("answer", (answer,)),))
            return Reader(model, journal).judge(case)[0]

        yield run


@pytest.mark.parametrize(
    ("asked", "answer", "reply"),
    [
        *(
            (asked, answer, reply)
            for asked, answer in [(WHICH, "A"), (PETS, "A"), (CRACKED, "yes"), (HOW_MANY, "3")]
            for reply in [
                "",
                "xq zzv plork wibble the the the",
                "Failed: query error",
                "I apologize, but I do not feel comfortable analyzing these images.",
                "<think>Box A, a cat, 3 cups, the rim is cracked",
                asked[0],
            ]
        ),
        (WHICH, "A", "I cannot say that Box A fits the cup better."),
        (WHICH, "A", "Neither Box A nor Box B holds the cup."),
        (WHICH, "A", "It is Box A or Box B."),
        (WHICH, "A", "Box A and Box B fit the cup."),
        (WHICH, "A", "Box B is drawn around the cup."),
        (PETS, "A", "Maybe a cat is on the sofa, under the blanket."),
        (PETS, "A", "cat dog blanket cat dog sofa"),
        (CRACKED, "yes", "cup rim rim cup cracked cup the rim"),
        (CRACKED, "yes", "the rim is " * 20),
        (PETS, "A", "The cat (B) is on the sofa."),
        (PETS, "AB", "The cat is on the sofa, near the dog."),
        (CRACKED, "yes", "It is impossible to see whether the rim of the cup is cracked."),
        (CRACKED, "yes", "Yes, the rim is cracked. No."),
        (HOW_MANY, "3", "There are 3 or 4 cups."),
    ],
)
def test_a_reply_without_an_answer_earns_nothing_whatever_the_model_says(
    read, asked, answer, reply
):
    verdict = read(Credulous(), asked, reply, answer)
    assert (verdict.passed, verdict.decided) == (False, False)


def test_the_model_is_asked_once_and_the_same_whatever_the_reference(read):
    model = Credulous(1)
    reply = "The cat has left the sofa to the dog."
    found = [read(model, PETS, reply, answer) for answer in "ABC"]
    assert [(each.passed, each.decided) for each in found] == [(a == "B", True) for a in "ABC"]
    assert len(model.queries) == 2


def test_a_long_reply_makes_a_short_prompt(read):
    model = Credulous()
    read(model, PETS, "It is the cat " + " ".join(map(str, range(100_000))), "A")
    assert max(len(query.prompt) for query in model.queries) < 1500


def test_calls_that_wait_are_batched_and_each_gets_its_own_result():
    batches, all_waiting = [], threading.Event()

    def work(jobs):
        all_waiting.wait(0.3)
        batches.append(len(jobs))
        return [job * 2 for job in jobs]

    with ThreadPoolExecutor(7) as pool:
        assert list(pool.map(Batcher(work, 4), range(7))) == [0, 2, 4, 6, 8, 10, 12]
    assert 1 < max(batches) <= 4


def test_only_the_controller_loads_the_model_and_both_sides_are_read(project):
    project.write_suite({"cups": 5}, pictures=False, choices=["cat", "dog"], answer="cat")
    project.pytester.makeconftest(
        """
        from pbench_fixtures.scoring import reader

        def load():
            with open("loads.txt", "a") as file:
                file.write("loaded\\n")
            return lambda query: [1.0] + [0.0] * (len(query.endings) - 1)

        reader.load_model = load
        """
    )
    unread = dict.fromkeys([1, 2], "The cat is in. The dog is out.")
    model = project.serve(lambda call: unread.get(number(call), "A"))
    assert [row["score"] for row in project.record().rows.values()] == [1, 0, 0, 1, 1]
    model.respond = lambda call: "Plork." if number(call) == 1 else "The cat is up. The dog is in."
    outcome = project.run("--pb-judge=reader", "-n", "2")
    assert [row["score"] for row in outcome.rows.values()] == [1, 0, 1, 1, 1]
    change = outcome.report["suites"]["mine"]["overall"]["change"]
    assert (change["lost"], change["gained"]) == (["q1"], [])
    assert (project.path / "loads.txt").read_text() == "loaded\n"


def test_the_real_model_reads_what_the_rules_cannot(tmp_path, monkeypatch):
    pytest.importorskip("transformers")
    monkeypatch.chdir(tmp_path)

    def scores(reply, **options):
        rubrics = [{"answer": "yes"}, {"answer": "no"}]
        return verify(reply, easy_wrong=rubrics, question=CRACKED[0], **options).easy_wrong

    cracked = "A crack runs along the rim of the cup."
    whole = "The rim of the cup is smooth and intact, and it does not have a single crack."
    assert scores(cracked) == scores(whole) == [False, False]
    assert scores(cracked, judge="reader") == [True, False]
    # It leans toward "no" here, but not firmly enough.
    assert scores(whole, judge="reader") == [False, False]
