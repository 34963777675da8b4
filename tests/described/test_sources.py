"""Sources that are not tables, and answers that are not in one column."""

import json
from dataclasses import replace

import pytest

from pbench_fixtures.core.results import Case
from pbench_fixtures.scoring.rubrics import parse_rubrics
from pbench_fixtures.scoring.rules import RuleJudge
from pbench_fixtures.suites import load_suite
from tests.hub.rows import picture

COCO = {
    "images": [{"id": n, "file_name": f"{n}.png", "width": 8, "height": 8} for n in (1, 2)],
    "categories": [
        {"id": 0, "name": "pets", "supercategory": "none"},
        {"id": 1, "name": "cat", "supercategory": "pets"},
        {"id": 2, "name": "dog", "supercategory": "pets"},
    ],
    "annotations": [
        {"image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4], "iscrowd": 0},
        {"image_id": 1, "category_id": 1, "bbox": [5, 5, 2, 2], "iscrowd": 1},
        {"image_id": 1, "category_id": 1, "bbox": [5, 5, 0, 2]},
    ],
}
CATS = [{"label": "cat", "box": [1, 2, 4, 6]}, {"label": "cat", "box": [5, 5, 7, 7], "crowd": True}]


@pytest.fixture
def files(write):
    """Pictures for the names that are given alone, and texts for those of the mapping."""

    def save(*pictures, texts=()):
        for seed, name in enumerate(pictures):
            write(name, picture(seed))
        for name, text in dict(texts).items():
            write(name, (text if isinstance(text, str) else json.dumps(text)).encode())

    return save


def by_id(suite):
    return {item.id: item for item in suite.items}


def scores_as(item, metric, answer, **options):
    """Whether the item has the checks of that rubric, in either list."""
    wanted = parse_rubrics(easy_wrong={"metric": metric, "answer": answer, **options})
    return set(item.rubrics) == {*wanted.must_right, *wanted.easy_wrong}


def passes(item, reply):
    case = Case(question=item.question, choices=item.choices, reply=reply, rubrics=item.must_right)
    return all(verdict.passed for verdict in RuleJudge().judge(case))


@pytest.mark.parametrize(
    ("path", "folder", "keys"),
    [
        ("set/labels.json", "set", {}),
        ("set/labels.json", "set/data", {}),
        ("set/labels.json", "set/train2017", {}),
        ("set/annotations/instances_val2017.json", "set/val2017", {}),
        ("set/annotations/val.json", "set/images/val", {}),
        ("set/annotations/all.json", "set/images", {"box_format": "xywh"}),
        ("set/labels.json", "photos", {"images": "photos"}),
        ("set/test/_annotations.coco.json", "set/test", {"source": "set"}),
    ],
)
def test_a_coco_file_gives_each_image_its_objects(load, files, tmp_path, path, folder, keys):
    files(f"{folder}/1.png", f"{folder}/2.png", texts={path: COCO})
    suite = load(**{"source": path} | keys)
    items = by_id(suite)
    assert items["1"].media[0].source.path.resolve() == tmp_path / folder / "1.png"
    assert scores_as(items["1"], "detections", CATS)
    assert scores_as(items["2"], "detections", [])
    assert items["1"].question == items["2"].question
    assert "labels: cat, dog." in items["1"].question
    assert suite.notes == (f"{path.split('/')[-1]}: left out 1 annotation whose box has no area.",)


@pytest.mark.parametrize("annotations", [[], COCO["annotations"][1:]])
def test_a_coco_file_with_nothing_to_find_is_refused(refusal, files, annotations):
    files("1.png", "2.png", texts={"coco.json": COCO | {"annotations": annotations}})
    assert "finds nothing would score 100" in refusal(source="coco.json")


@pytest.mark.parametrize(
    ("size", "factor", "note"),
    [
        (
            (16, 16),
            0.5,
            '1 image of another size than the file states (image "1" is 8 x 8, not 16 x 16)',
        ),
        ((16, 8), 1, "may score 0 in 1 image of another shape"),
        ((0, None), 1, "no area"),
    ],
)
def test_coco_boxes_follow_the_images_real_size(load, files, size, factor, note):
    images = [each | {"width": size[0], "height": size[1]} for each in COCO["images"]]
    files("1.png", "2.png", texts={"coco.json": COCO | {"images": images}})
    suite = load(source="coco.json")
    (rubric,) = by_id(suite)["1"].rubrics
    wanted = [each | {"box": [at * factor for at in each["box"]]} for each in CATS]
    assert json.loads(rubric.values[1]) == wanted
    assert note in suite.notes[-1]


def test_only_sampled_coco_images_are_measured(load, files):
    images = [{"id": n, "file_name": f"{n}.png", "width": 16, "height": 16} for n in (1, 2)]
    boxes = [COCO["annotations"][0] | {"image_id": n} for n in (1, 2)]
    files("1.png", "2.png", texts={"coco.json": COCO | {"images": images, "annotations": boxes}})
    assert "boxes of 1 image " in load(source="coco.json", sample=1).notes[-1]


def test_a_coco_file_never_gets_the_images_of_another_split(refusal, files):
    files("train2017/1.png", "train2017/2.png", texts={"instances_val2017.json": COCO})
    assert 'Name their folder with "images"' in refusal(source="instances_val2017.json")


def test_the_units_change_the_prompt_and_not_the_items(load, files, tmp_path, run_settings):
    files("1.png", "2.png", texts={"coco.json": COCO})
    pixels = load(source="coco.json", metric_options={"iou": 0.75})
    gemini = load_suite(str(tmp_path / "shop.yaml"), replace(run_settings, coordinates="0-1000-yx"))
    assert pixels.items == gemini.items
    assert scores_as(by_id(pixels)["1"], "detections", CATS, iou=0.75)
    assert "in pixels" in pixels.prompt
    assert "[y1, x1, y2, x2], scaled from 0 to 1000" in gemini.prompt
    assert load(source="coco.json", prompt="detect {labels}").items[0].question == "detect cat, dog"


@pytest.mark.parametrize(
    ("annotation", "cause"),
    [
        ({"image_id": 9, "category_id": 1, "bbox": [1, 1, 2, 2]}, 'image_id "9", which no image'),
        ({"image_id": 1, "category_id": 9, "bbox": [1, 1, 2, 2]}, 'category_id "9"'),
        ({"image_id": 1, "category_id": 1}, "`bbox` - at `$.annotations[0]`"),
    ],
)
def test_a_broken_annotation_is_named(refusal, files, annotation, cause):
    files("1.png", "2.png", texts={"coco.json": COCO | {"annotations": [annotation]}})
    assert cause in refusal(source="coco.json")


@pytest.mark.parametrize("source", ["pets", "pets/*", "pets/**/*.[pP][nN][gG]"])
def test_a_folders_name_is_the_answer_and_the_category(load, files, source):
    litter = ["pets/.ipynb_checkpoints/a.png", "pets/__MACOSX/cat/a.png", "pets/cat/._a.png"]
    texts = {"pets/cat/Thumbs.db": "x", "pets/README.md": "x", "pets/cat/a.txt": "a note"}
    files("pets/cat/a.png", "pets/cat/old/b.PNG", "pets/guide_dog/a.png", *litter, texts=texts)
    items = by_id(load(source=source))
    assert {id: item.category for id, item in items.items()} == {
        "cat/a.png": "cat",
        "cat/old/b.PNG": "cat",
        "guide_dog/a.png": "guide_dog",
    }
    assert len({(item.question, item.choices) for item in items.values()}) == 1
    for reply in ("guide_dog", "It is a guide dog.", "Answer: B"):
        assert passes(items["guide_dog/a.png"], reply)
        assert not passes(items["cat/a.png"], reply)


def test_more_classes_than_letters_are_listed_in_the_question(load, files):
    files(*(f"all/{name}/a.png" for name in ("dog", "hot dog", *(f"kind{n}" for n in range(25)))))
    items = by_id(load(source="all"))
    dog, snack = items["dog/a.png"], items["hot dog/a.png"]
    assert dog.question == snack.question
    assert "dog, hot dog, kind0" in dog.question
    assert [passes(dog, reply) for reply in ("Dog.", "A hot dog.")] == [True, False]
    assert [passes(snack, reply) for reply in ("Dog.", "A hot dog.")] == [False, True]


def test_splits_are_not_classes(load, refusal, files):
    files(
        *(f"all/{split}/{name}/a.png" for split in ("train", "test") for name in ("bus", "train"))
    )
    assert 'has the splits test, train. Choose one with "split"' in refusal(source="all")
    assert set(by_id(load(source="all", split="test"))) == {"bus/a.png", "train/a.png"}
    files(
        "kaggle/Training/bus/a.png", "kaggle/seg_test/bus/a.png", "two/bus/a.png", "two/train/a.png"
    )
    assert "has the splits Training, seg_test" in refusal(source="kaggle")
    assert set(by_id(load(source="two"))) == {"bus/a.png", "train/a.png"}


def test_the_class_cannot_get_into_the_question(refusal, files):
    files("pets/cat/a.png", "pets/dog/a.png", "one/cat/a.png")
    for name in ("category", "id", "file_name", "answer"):
        assert "into the prompt" in refusal(source="pets", prompt=f"Is it {{{name}}}?")
    assert "two or more classes" in refusal(source="one")


@pytest.mark.parametrize(
    ("ending", "text", "metric", "asked"),
    [
        (".md", "# Prices\n\nTea", "markdown", "to Markdown"),
        (".txt", "Tea 2.50", "cer", "Transcribe"),
        (".json", '{"shop": {"name": "Oak"}, "sum": 2}', "json", "fields: shop.name, sum."),
    ],
)
def test_a_folder_of_pairs_needs_only_its_source(load, files, ending, text, metric, asked):
    files(
        "pages/p.1.png", texts={f"pages/p.1{ending}": f"\ufeff{text}\r\n", "pages/README.md": "x"}
    )
    (item,) = load(source="pages").items
    assert item.id == "p.1"
    assert asked in item.question
    assert scores_as(item, metric, text)


def test_an_image_without_its_answer_is_refused(refusal, files):
    texts = {"pages/a/1.txt": "x", "pages/a/2.txt": " ", "pages/1.txt": "y"}
    files("pages/a/1.png", "pages/a/2.png", "pages/b/1.png", texts=texts)
    message = refusal(source="pages")
    assert 'b/1.png: the answer\'s file "b/1.txt" not found' in message
    assert 'a/2.png: the answer\'s file "2.txt" is empty' in message


def test_two_kinds_of_answer_files_need_a_choice(load, refusal, files):
    files("pages/1.png", texts={"pages/1.txt": "x", "pages/1.json": {"a": 1}})
    assert "have .json and .txt files" in refusal(source="pages")
    assert scores_as(load(source="pages", metric="cer").items[0], "cer", "x")
    assert scores_as(load(source="pages", columns={"answer": "*.txt"}).items[0], "cer", "x")


@pytest.mark.parametrize(
    "columns",
    [
        {"answer": "truth"},
        {"answer": {"file": "truth"}},
        {"answer_file": "truth"},
        {"answer": "scans/{id}.txt"},
        {"answer": "{stem}.txt"},
        {"answer": {"pattern": "*.txt"}},
        {"answer": ".txt"},
        {"answer": {"file": "scans/{stem}.txt"}},
    ],
)
def test_a_rows_answer_may_be_in_a_file(load, files, columns):
    files("scans/7.png", texts={"scans/7.txt": "Tea", "7.txt": "another page's"})
    row = {"id": 7, "image": "scans/7.png", "truth": "scans/7.txt"}
    (item,) = load([row], columns=columns, metric="cer", prompt="Read.").items
    assert scores_as(item, "cer", "Tea")


def test_a_plain_answer_that_is_a_files_name_stays_one(load, files):
    files(texts={"notes.txt": "Tea"})
    assert load([{"question": "Which?", "answer": "notes.txt"}]).items[0].answers == ("notes.txt",)


@pytest.mark.parametrize(
    ("keys", "answer"),
    [
        (
            {"columns": {"answer": ["Shop Name", "sum", "tags"]}, "metric": "json"},
            {"Shop Name": "Oak", "sum": None, "tags": ["a", "b"]},
        ),
        (
            {"columns": {"answer": {"shop": {"name": "Shop Name"}, "total": "sum"}}},
            {"shop": {"name": "Oak"}, "total": None},
        ),
    ],
)
def test_each_column_gives_a_field_of_the_answer(load, files, keys, answer):
    files("a.png", texts={"rows.csv": "image,Shop Name,sum,tags\na.png,Oak,,\"['a', 'b']\"\n"})
    assert scores_as(load(source="rows.csv", prompt="Read.", **keys).items[0], "json", answer)


@pytest.mark.parametrize("metric", ["point", "box"])
@pytest.mark.parametrize(
    ("cells", "answer"),
    [("2,3,4,1", [2, 3, 6, 4]), ("0,0,0,0", "absent"), ("-1,-1,-1,-1", "absent")],
)
def test_a_box_may_be_xywh_or_absent(load, files, write, run_settings, metric, cells, answer):
    rubric = f"{{metric: {metric}, box_format: xywh, answer: [{cells}]}}"
    texts = {
        "rows.csv": f'image,x,y,w,h,bbox\na.png,{cells},"[{cells}]"\n',
        "own.yaml": f"- {{image: a.png, question: Click., must_right: [{rubric}]}}",
    }
    files("a.png", texts=texts)
    keys = {"source": "rows.csv", "prompt": "Click.", "metric": metric}
    suites = [
        load(**keys, columns={"answer": ["x", "y", "w", "h"]}, box_format="xywh"),
        load(**keys, columns={"answer": "bbox"}, metric_options={"box_format": "xywh"}),
        load_suite(str(write("own.yaml", texts["own.yaml"].encode())), run_settings),
    ]
    assert all(scores_as(suite.items[0], metric, answer) for suite in suites)


def test_an_empty_list_of_objects_is_a_reference(load, files):
    files("a.png")
    (item,) = load([{"image": "a.png", "answer": []}], metric="detections", prompt="Find.").items
    assert scores_as(item, "detections", [])
