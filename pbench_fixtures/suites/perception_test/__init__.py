"""DeepMind's Perception Test (arXiv 2305.13786), from its official files."""

from dataclasses import replace
from pathlib import Path

from pbench_fixtures.backends.provider import provider_class, sends_media
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import Media, Suite
from pbench_fixtures.core.settings import Settings
from pbench_fixtures.core.text import count
from pbench_fixtures.suites.perception_test.annotations import (
    AnnotationError,
    Annotations,
    ChoiceQuestion,
    Metadata,
    label_names,
    read_field,
)
from pbench_fixtures.suites.perception_test.download import download_sample
from pbench_fixtures.suites.perception_test.figures import official_figures
from pbench_fixtures.suites.perception_test.folder import Folder, read_annotations
from pbench_fixtures.suites.perception_test.guesses import shots
from pbench_fixtures.suites.perception_test.items import LOCALISATION, build_suite, check_backend
from pbench_fixtures.suites.perception_test.names import TASK_OF_SUITE
from pbench_fixtures.suites.perception_test.videos import unread_video, with_content

__all__ = ["load", "official_figures"]

_PUBLISHED = {
    "mc_question": "people 91.4, the paper's best model 46.2",
    "object_tracking": "the static baseline 63.9",
    "point_tracking": "the static baseline 36.1",
}
_CUT_SPLITS = ("train", "valid")


def load(name: str, path: Path | None, settings: Settings) -> Suite:
    task = TASK_OF_SUITE[name]
    check_backend(name, task, settings)
    folder = Folder.at(path.expanduser() if path else download_sample(name, task, settings), task)
    try:
        return _load(name, task, folder, settings)
    except AnnotationError as error:
        raise _located(error, folder.file) from None


def _load(name: str, task: str, folder: Folder, settings: Settings) -> Suite:
    annotations, files = read_annotations(folder.file), folder.videos()
    # An ending gives away only answers. The other tasks are scored up to the last frame.
    cuts = {split: folder.cuts(split) for split in _CUT_SPLITS} if task == "mc_question" else {}
    ends = {video: frame for found in cuts.values() for video, frame in (found or {}).items()}

    def video(video_id: str) -> Media:
        expected = folder.root.absolute() / "videos" / f"{video_id}.mp4"
        return unread_video(video_id, files.get(video_id, expected), ends.get(video_id))

    train = _train(task, folder, settings)
    suite = build_suite(name, task, annotations, video, settings, train=train)
    notes = [f"Perception Test, by DeepMind (CC BY 4.0), from {folder.file.name}."]
    if task in _PUBLISHED:
        notes.append(f"Published scores: {_PUBLISHED[task]}.")
    if task in LOCALISATION and settings.sampling.per_category != "all":
        notes.append(
            "The mAP of a few videos is higher than that of a whole split, because fewer false "
            "segments compete in each class. To quote it, use --pb-per-category=all."
        )
    if sends_media(settings):
        sampled = sorted({item.group for item in suite.items})
        suite = _with_videos(suite, sampled, files, folder, settings)
        splits = {
            read_field(each, annotations[each], "metadata", Metadata).split for each in sampled
        }
        notes += [
            f"WARNING: cut_frame_mapping_{split}.json is not beside the annotations, so the model "
            "sees endings that give answers away, and its score is too high."
            for split, found in cuts.items()
            if found is None and split in splits
        ]
    return replace(suite, notes=tuple(notes))


def _train(task: str, folder: Folder, settings: Settings) -> Annotations | None:
    if task != "mc_question" and task not in LOCALISATION:
        return None
    file = folder.train_file(task)
    if file is None:
        if provider_class(settings.backend).is_guess and shots(settings) != 0:
            raise UsageError(
                f"{folder.file}: the frequency baseline learns from the train annotations. "
                "Put mc_question_train.json or all_train.json beside this file, or choose at "
                "random with --pb-model-option shots=0."
            )
        return None
    train = read_annotations(file)
    try:
        # Read here, so that a fault in it is not blamed on the other file.
        if task in LOCALISATION:
            label_names(task, train)
        else:
            for video, annotation in train.items():
                read_field(video, annotation, task, list[ChoiceQuestion])
    except AnnotationError as error:
        raise _located(error, file) from None
    return train


def _with_videos(
    suite: Suite, sampled: list[str], files: dict[str, Path], folder: Folder, settings: Settings
) -> Suite:
    """A video that is missing among others is an error of its own items."""
    present = {video: files[video] for video in sampled if video in files}
    if not present:
        raise UsageError(
            f"{folder.root}: {sampled[0]}.mp4 is not there, nor is any of the sample's "
            f"{count(len(sampled), 'video')}. Unpack the split's videos zip in that folder. "
            "--backend=blind, --backend=replay and --pb-no-media need no videos."
        )
    try:
        return replace(suite, items=with_content(suite.items, present, settings.cache))
    except OSError as error:
        raise UsageError(f"{error.filename}: {error.strerror}. Fix that and run again.") from None


def _located(error: AnnotationError, file: Path) -> UsageError:
    return UsageError(f"{file}: {error}. Give an official annotation file that has this task.")
