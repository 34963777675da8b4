"""PDFs, from a file or a row to the pages that a model gets."""

import base64
import io
import json
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from pbench_fixtures import evaluate
from pbench_fixtures.core.errors import ItemError, UsageError
from pbench_fixtures.core.items import Item, Suite
from pbench_fixtures.core.perturbations import Perturbation
from pbench_fixtures.core.settings import MediaSettings
from pbench_fixtures.engine.jobs import Ask, Job
from pbench_fixtures.engine.plan import under_test
from pbench_fixtures.engine.requests import build_request
from pbench_fixtures.media import pdf
from pbench_fixtures.media.prepare import Preparer, image_size, thumbnail
from pbench_fixtures.media.sources import media_from
from pbench_fixtures.suites import load_suite
from pbench_fixtures.suites.perturbed import perturbed
from tests.media.pdfs import BLUE, GREEN, RED, WHITE, coloured, document, locked, slow, stream
from tests.support.conversations import picture, write

REPORT = coloured(RED, GREEN, BLUE)
BASE64 = base64.b64encode(REPORT).decode()
URI = f"data:application/pdf;base64,{BASE64}"


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("report.pdf").write_bytes(REPORT)


def medium(value):
    return media_from(value, "image", Path())


def pages(value, **settings):
    return Preparer(Path("cache")).prepare(medium(value), MediaSettings(**settings)).pictures


def colour(data, x=0.25, y=0.5):
    image = Image.open(io.BytesIO(data)).convert("RGB")
    return tuple(255 * (v > 127) for v in image.getpixel((x * image.width, y * image.height)))


def colours(pictures):
    return [colour(each.data) for each in pictures]


def sizes(pictures):
    return [Image.open(io.BytesIO(each.data)).size for each in pictures]


def row(image, **more):
    return {"image": image, "question": "What is it?", "answer": "red", **more}


def said(part):
    user = {"role": "user", "content": [part, {"type": "text", "text": "?"}]}
    return {"messages": [user, {"role": "assistant", "content": "red"}]}


def file_part(data):
    return {"type": "file", "file": {"filename": "a.pdf", "file_data": data}}


def job_of(suite, settings):
    return Job.of(suite.items[0], Ask.of(suite, settings))


def request_of(job):
    return build_request(job, Preparer(Path("cache")))[0]


def results(report):
    lines = (report.folder / "results.jsonl").read_text().splitlines()
    return {each["id"]: each for each in map(json.loads, lines)}


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf\r\n", b"Content-Type: text/plain\n\n"])
def test_each_page_is_a_picture_on_white_whatever_the_name(start):
    Path("scan.png").write_bytes(start + REPORT + b"\0" * 2000)
    drawn = pages("scan.png")
    assert colours(drawn) == [RED, GREEN, BLUE]
    assert sizes(drawn) == [(300, 150)] * 3
    assert colour(drawn[0].data, x=0.75) == WHITE


def test_an_image_is_no_pdf_for_its_name_or_its_metadata():
    Image.new("RGB", (8, 8)).save("photo.pdf", "JPEG", comment=b"%PDF-1.7")
    assert [each.data for each in pages("photo.pdf")] == [Path("photo.pdf").read_bytes()]


def test_a_page_is_turned_and_cropped_as_a_reader_shows_it():
    turned = coloured(RED, entries="/Rotate 90 /CropBox [0 0 144 36]")
    (page,) = pages(turned, pdf_dpi=73)
    assert sizes([page]) == [(36, 146)]
    assert (colour(page.data, y=0.25), colour(page.data, y=0.75)) == (RED, WHITE)
    assert image_size(medium(turned)) == (36, 144)


def test_annotations_and_filled_fields_are_drawn():
    note = "<< /Subtype /Square /Rect [0 0 72 72] /IC [0 0 1] /F 4 >>"
    field = "<< /Subtype /Widget /FT /Tx /T (a) /V (MMM) /Rect [72 0 144 72] /DA (/F 20 Tf 0 g) >>"
    fonts = "/DR << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
    form = f"/AcroForm << /Fields [4 0 R] {fonts} >>"
    (page,) = pages(document(["/Annots [3 0 R 4 0 R]"], [note, field], form))
    assert colour(page.data) == BLUE
    filled = Image.open(io.BytesIO(page.data)).crop((165, 5, 295, 145))
    assert filled.convert("L").getextrema()[0] < 50
    assert filled.getpixel((60, 5)) == WHITE


@pytest.mark.parametrize(
    ("choice", "shown"), [("2", [GREEN]), ("3,1-2", [BLUE, RED, GREEN]), ("1, 1-2", [RED, GREEN])]
)
def test_pages_are_chosen_in_the_order_written(choice, shown):
    assert colours(pages("report.pdf")) == [RED, GREEN, BLUE]
    assert colours(pages(f"report.pdf#page={choice}")) == shown
    assert colour(thumbnail(medium(f"report.pdf#page={choice}"))) == shown[0]


def test_a_choice_is_in_the_digest_after_that_of_the_file():
    whole, first, two, also_two = (
        medium(f"report.pdf{end}").digest for end in ("", "#page=1", "#page=1-2", "#page=1,2")
    )
    assert len({whole, first, two}) == 3
    assert two == also_two
    assert first.startswith(whole)


def test_a_file_whose_name_has_the_ending_wins():
    Path("report.pdf#page=2").write_bytes(coloured(BLUE))
    assert colours(pages("report.pdf#page=2")) == [BLUE]


@pytest.mark.parametrize("choice", ["0", "", "3-1", "two", "1,", "2&zoom=9", "1-999999999"])
def test_a_choice_that_cannot_be_one_is_refused_with_its_row(choice, run_settings):
    with pytest.raises(UsageError, match=r"(?s)line 1.*#page=.*(Count from 1|Choose fewer)"):
        load_suite(write("a.jsonl", row(f"report.pdf#page={choice}")), run_settings)


BAD = {
    "locked": (locked(b"secret"), "it is locked. Save a copy"),
    "no pages": (document([]), "it has no pages"),
    "no bytes": (b"", "or PDF file. Save it again"),
    "cut short": (REPORT[:-300], "cut short"),
    "cut in an update": (REPORT + b"9 0 obj\n<<", "cut short"),
    "broken": (b"%PDF-1.7\nstartxref\n0\n%%EOF", "it is damaged. Copy"),
    "long": (document([""] * 51), "51 pages, more than the limit of 50.*#page="),
    "vast": (document(["/MediaBox [0 0 14400 14400]"]), "30000 x 30000.*Lower --pb-pdf-dpi"),
    "XFA": (document([""], [stream("")], "/NeedsRendering true /AcroForm << /XFA 3 0 R >>"), "XFA"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_pdf_is_an_error_with_its_remedy(name):
    Path("bad.pdf").write_bytes(BAD[name][0])
    with pytest.raises(ItemError, match=f'image "bad.pdf" cannot be read: .*{BAD[name][1]}'):
        pages("bad.pdf")


def test_a_very_large_file_is_refused(monkeypatch):
    monkeypatch.setattr(pdf, "MAX_BYTES", 100)
    with pytest.raises(ItemError, match="bytes, more than the limit of 100"):
        pages("report.pdf#page=1")


def test_an_owners_password_and_unchosen_pages_are_no_obstacle():
    Path("long.pdf").write_bytes(document([""] * 300))
    assert len(pages(locked(b""))) == len(pages("long.pdf#page=300")) == 1


def test_a_page_that_takes_too_long_is_an_error_and_the_next_is_drawn(monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(pdf, "MAX_SECONDS", 0.3)
        with pytest.raises(ItemError, match=r"takes over 0\.3 seconds"):
            pages(slow())
    assert colours(pages(REPORT)) == [RED, GREEN, BLUE]


def test_a_crash_is_an_error_and_the_next_page_is_drawn():
    image_size(medium(REPORT))
    opened = pdf.Pdf(io.BytesIO(slow()))
    threading.Timer(0.2, pdf._idle.queue[-1]._process.kill).start()
    with pytest.raises(ValueError, match="pdfium crashed"):
        opened.draw(0, (999, 999))
    assert colours(pages(REPORT)) == [RED, GREEN, BLUE]


def test_many_threads_each_get_their_own_page():
    def draw(n):
        return colours(pages(f"report.pdf#page={n % 3 + 1}", pdf_dpi=20 + n))[0]

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(draw, range(18))) == [RED, GREEN, BLUE] * 6


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({}, (2048, 1024)),
        ({"pdf_dpi": 110}, (2200, 1100)),
        ({"max_image_side": 1024}, (1024, 512)),
        ({"max_image_side": 1024, "pdf_dpi": 10}, (200, 100)),
    ],
)
def test_the_resolution_meets_the_longest_side(options, size, run_settings):
    Path("wide.pdf").write_bytes(document(["/MediaBox [0 0 1440 720]"]))
    suite = load_suite(write("a.jsonl", row("wide.pdf")), run_settings)
    assert sizes(request_of(job_of(suite, replace(run_settings, **options))).pictures) == [size]


@pytest.mark.parametrize(
    ("given", "matters"),
    [
        (row("report.pdf"), True),
        (row("a.png"), False),
        (said(picture("report.pdf")), True),
        (said(file_part(URI)), False),
    ],
)
def test_the_resolution_is_in_keys_and_settings_where_it_matters(given, matters, run_settings):
    Image.new("RGB", (8, 8)).save("a.png")
    usual = replace(run_settings, backend="api")
    finer = replace(usual, pdf_dpi=300)
    suite = load_suite(write("a.jsonl", given), usual)
    assert (job_of(suite, usual).content != job_of(suite, finer).content) == matters
    assert under_test(suite, finer).get("pdf_dpi") == ("300" if matters else None)


@pytest.mark.parametrize("image", ["report.pdf", URI, BASE64, REPORT], ids=range(4))
def test_a_row_may_name_a_pdf_or_hold_it(image, run_settings):
    given = row(image, question="Before <|image_1|> after")
    pq.write_table(pa.Table.from_pylist([given]), "a.parquet")
    suite = load_suite("a.parquet", run_settings)
    before, *shown, after = request_of(job_of(suite, run_settings)).parts
    assert (before, colours(shown), after[:6]) == ("Before ", [RED, GREEN, BLUE], " after")
    assert suite.items[0].media[0].is_pdf


def test_a_description_may_choose_pages(run_settings):
    Path("rows.csv").write_text('doc,q,a\n"report.pdf#page=3,1",Which?,red\n')
    Path("a.yaml").write_text("source: rows.csv\ncolumns: {image: doc, question: q, answer: a}\n")
    suite = load_suite("a.yaml", run_settings)
    assert colours(request_of(job_of(suite, run_settings)).pictures) == [BLUE, RED]


def test_a_pdf_under_another_column_is_refused_unless_it_looks_like_a_slice(run_settings):
    text = {"question": "Who?", "answer": "Ada"}
    with pytest.raises(UsageError, match='Rename it to "image"'):
        load_suite(write("a.jsonl", text | {"pdf": "report.pdf#page=2"}), run_settings)
    (item,) = load_suite(write("a.jsonl", text | {"source": "report.pdf"}), run_settings).items
    assert item.slices == {"source": ("report.pdf",)}


@pytest.mark.parametrize(("name", "dpi"), [("report.pdf", 36), ("scan.tif", None)])
@pytest.mark.parametrize(("end", "shown"), [("", [RED, GREEN, BLUE]), ("#page=3,2", [BLUE, GREEN])])
def test_every_page_is_perturbed_also_for_a_remote_worker(name, dpi, end, shown, run_settings):
    first, *rest = (Image.new("RGB", (72, 36), each) for each in (RED, GREEN, BLUE))
    first.save("scan.tif", save_all=True, append_images=rest)
    clean = Suite("s", (Item("s", "a", "c", "?", (medium(name + end),)),))
    suite = perturbed(clean, Perturbation("shrink", 0.5), Path(), dpi)
    assert colour(thumbnail(suite.items[0].media[0])) == shown[0]

    jobs = [job_of(each, run_settings).with_media_inside() for each in (clean, suite)]
    Path(name).unlink()
    whole, small = (request_of(pickle.loads(pickle.dumps(job))).pictures for job in jobs)
    assert colours(whole) == colours(small) == shown
    assert sizes(small) == [(36, 18)] * len(shown)


def test_a_bad_pdf_that_is_perturbed_for_a_remote_worker_is_an_error_of_its_item(run_settings):
    clean = Suite("s", (Item("s", "a", "c", "?", (medium(locked(b"secret")),)),))
    with pytest.raises(ItemError, match="it is locked"):
        job_of(perturbed(clean, Perturbation("blur", 1), Path()), run_settings).with_media_inside()


def test_a_path_in_a_conversation_becomes_a_part_for_each_page(run_settings):
    suite = write("a.jsonl", said(picture("report.pdf#page=2-3", detail="low")))
    (message,) = request_of(job_of(load_suite(suite, run_settings), run_settings)).messages
    shown = [part["image_url"] for part in message["content"][:-1]]
    assert [colour(base64.b64decode(each["url"].split(",")[1])) for each in shown] == [GREEN, BLUE]
    assert [each["detail"] for each in shown] == ["low", "low"]


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        (file_part(URI), None),
        (file_part(BASE64), None),
        (file_part(f"data:application/octet-stream;base64,{BASE64}"), None),
        (picture(URI), None),
        (file_part("report.pdf"), file_part(URI)),
        (file_part("unnamed"), file_part(URI)),
    ],
)
def test_a_file_is_sent_whole_and_its_pages_are_the_pictures(written, sent, run_settings):
    Path("unnamed").write_bytes(REPORT)
    settings = replace(run_settings, max_image_side=50)
    request = request_of(job_of(load_suite(write("a.jsonl", said(written)), settings), settings))
    assert request.messages[0]["content"][:-1] == [sent or written]
    assert colours(request.pictures) == [RED, GREEN, BLUE]
    assert sizes(request.pictures) == [(50, 25)] * 3


def test_a_file_part_cannot_choose_pages(run_settings):
    with pytest.raises(UsageError, match=r"sent whole.*image_url"):
        load_suite(write("a.jsonl", said(file_part("report.pdf#page=2"))), run_settings)


def test_an_endpoint_gets_pages_and_files_and_a_bad_pdf_fails_only_its_item(serve, monkeypatch):
    server = serve(lambda call: "Answer: red")
    monkeypatch.setenv("PB_API_BASE", server.url)
    sealed = file_part(f"data:application/pdf;base64,{base64.b64encode(locked(b'x')).decode()}")
    rows = {"all": row("report.pdf"), "absent": row("report.pdf#page=4"), "file": said(sealed)}
    suite = write("a.jsonl", *({"id": name, **each} for name, each in rows.items()))

    found = results(evaluate("api", suite=suite, model="m", gate="off"))

    assert (found["all"]["score"], found["file"]["score"]) == (1, 1)
    assert "it has 3 pages, and so no page 4" in found["absent"]["error"]
    file, shown = sorted((call.body["messages"][0]["content"] for call in server.calls), key=len)
    assert file[0] == sealed
    assert [part["type"] for part in shown] == ["image_url"] * 3 + ["text"]


@pytest.mark.parametrize("backend", ["blind", "replay"])
def test_backends_that_see_nothing_take_a_pdf(backend):
    suite = write("a.jsonl", row("report.pdf#page=2", id="a"))
    replies = {"predictions": write("p.jsonl", {"id": "a", "prediction": "red"})}
    report = evaluate(backend, suite=suite, gate="off", **replies if backend == "replay" else {})
    assert results(report)["a"]["score"] in (0, 1)


@pytest.mark.parametrize("options", [{}, {"pdf_dpi": 36}, {"max_image_side": 100}])
def test_a_box_is_in_points_of_the_chosen_page_at_any_size(options):
    pages = ["/MediaBox [0 0 50 500]", "/Contents 3 0 R"]
    Path("two.pdf").write_bytes(document(pages, [stream("72 0 36 36 re f")]))
    rubric = {"metric": "box", "answer": [72, 36, 108, 72], "iou": 0.8}
    suite = write("a.jsonl", {"image": "two.pdf#page=2", "question": "?", "must_right": [rubric]})

    def find_the_square(request):
        page = Image.open(io.BytesIO(request.pictures[0].data)).convert("L")
        return str(list(page.point(lambda value: value < 100).getbbox()))

    report = evaluate(find_the_square, suite=suite, gate="off", perturb="rotate:90", **options)
    assert [value for name, value in report.metrics.items() if "overall/score" in name] == [1, 1]
