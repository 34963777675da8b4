"""The official sample of eight videos. The full splits are tens of gigabytes: never fetched."""

import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path

from filelock import FileLock
from tqdm import tqdm

from pbench_fixtures.backends.provider import sends_media
from pbench_fixtures.core.errors import UsageError, missing_extra
from pbench_fixtures.core.settings import Settings

BASE_URL = "https://storage.googleapis.com/dm-perception-test"


def download_sample(name: str, task: str, settings: Settings) -> Path:
    """The folder that holds what this run needs of the sample."""
    wanted = ["zip_data/sample_annotations.zip"]
    if task == "mc_question" or task.endswith("_localisation"):
        wanted.append(f"zip_data/{task}_train_annotations.zip")
    if task == "mc_question":
        wanted += [f"misc/cut_frame_mapping_{split}.json" for split in ("train", "valid")]
    if sends_media(settings):
        wanted.append("zip_data/sample_videos.zip")
    folder = settings.cache / "perception-test"
    for remote in wanted:
        url = f"{BASE_URL}/{remote}"
        try:
            _fetch(url, folder)
        except (OSError, zipfile.BadZipFile, zlib.error) as error:
            raise UsageError(
                f"{url}: could not be downloaded to {folder} ({error}). Try again, or unpack "
                f"the official files yourself and pass --pb-suite={name}:FOLDER."
            ) from None
    return folder


def _fetch(url: str, folder: Path) -> None:
    """A file, or a zip's folder, appears in `folder` only once it is whole."""
    name = url.rpartition("/")[2]
    target = folder / name.removesuffix(".zip")
    if target.exists():
        return
    try:
        import pooch
    except ImportError:
        raise missing_extra("video", "Downloading the Perception Test's sample") from None

    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "download.lock"), tempfile.TemporaryDirectory(dir=folder) as draft:
        if target.exists():
            return
        with tqdm(desc=name, total=1, unit="B", unit_scale=True) as progress:
            pooch.HTTPDownloader(progress, timeout=60)(url, Path(draft, name), None)
        if name.endswith(".zip"):
            shutil.unpack_archive(Path(draft, name), Path(draft, target.name))
        Path(draft, target.name).rename(target)
