"""The official videos as media. Only those that a model will see are read."""

import contextlib
import time
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from pbench_fixtures.core.atomic import write_atomically
from pbench_fixtures.core.digests import digest, digest_file
from pbench_fixtures.core.items import FileSource, Item, Media
from pbench_fixtures.media.sources import stamp

# A file that is this fresh could change again without its times changing.
_SETTLED_SECONDS = 2


def unread_video(video: str, path: Path, end_frame: int | None) -> Media:
    """Known by its id alone, which is all that a run without media needs."""
    name = f"perception-test/{video}"
    return Media("video", str(path), digest(name), FileSource(path), end_frame, published_as=name)


def with_content(items: tuple[Item, ...], files: dict[str, Path], cache: Path) -> tuple[Item, ...]:
    """Give each video in `files` the digest of its bytes, so that a new file gets new replies."""
    progress = tqdm(files.items(), desc="Reading videos", unit="video", delay=2)
    digests = {video: _remembered_digest(path, cache) for video, path in progress}
    return tuple(
        replace(item, media=(replace(item.media[0], digest=digests[item.group]),))
        if item.group in digests
        else item
        for item in items
    )


def _remembered_digest(path: Path, cache: Path) -> str:
    memo = cache / "video-digests" / digest(str(path), stamp(path))
    with contextlib.suppress(FileNotFoundError):
        if remembered := memo.read_text():
            return remembered
    is_settled = time.time() - path.stat().st_ctime > _SETTLED_SECONDS
    content = digest_file(path)
    if is_settled:
        write_atomically({memo: content.encode()}, durable=False)
    return content
