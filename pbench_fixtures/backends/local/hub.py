"""A model's files from the Hugging Face Hub, or from its cache when offline."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from pbench_fixtures.backends.local import files
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.settings import UNDER_TEST, Role
from pbench_fixtures.core.text import one_line

_SETTINGS = ("*.json", "*.jinja", "*.model", "*.tiktoken", "*.txt")
_OTHER_COPIES = ("onnx/*", "openvino/*", "original/*", "checkpoint-*")
_TIMEOUT = 15


def fetch(name: str, revision: str | None, *, code: bool, role: Role = UNDER_TEST) -> Path:
    """The folder that holds a branch, tag or commit (None for main). Its name is the commit."""
    from huggingface_hub import HfApi, errors, snapshot_download

    cached = _cached(name, files.CONFIG, revision) or _cached(name, files.ADAPTER_CONFIG, revision)
    try:
        info = HfApi().model_info(name, revision=revision, timeout=_TIMEOUT)
    except errors.RevisionNotFoundError:
        raise UsageError(
            f'Model "{name}" has no branch, tag or commit "{one_line(str(revision))}" on the '
            "Hugging Face Hub. Check the revision."
        ) from None
    except errors.HFValidationError:
        raise _unknown(name, role) from None
    except Exception as error:
        # The Hub's client has changed its HTTP library, and so its exceptions, more than once.
        if _status(error) in (401, 403, 404):
            raise _unknown(name, role) from error
        if cached is None:
            raise UsageError(
                f'Model "{name}" is not a folder and is not in the Hugging Face cache, and the Hub '
                f"is out of reach ({_cause(error)}). Connect once to download it, or give "
                f"{role.model_flag} a folder."
            ) from error
        commit = cached.parent.name
        # A branch may have moved, and the old checkpoint would pass the gate in its place.
        if revision != commit and not isinstance(error, errors.OfflineModeIsEnabled):
            raise UsageError(
                f'Model "{name}": the Hugging Face Hub is out of reach ({_cause(error)}), so the '
                f"cached commit {commit[:12]} may not be the newest. Run again, or set "
                "HF_HUB_OFFLINE=1 to test that commit."
            ) from error
        return cached.parent

    needed = _needed([file.rfilename for file in info.siblings or ()], code=code)
    is_current = cached and cached.parent.name == info.sha
    if cached and is_current and all(_cached(name, file, revision) for file in needed):
        return cached.parent
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=needed))
    except Exception as error:
        if _status(error) in (401, 403):
            raise _unknown(name, role) from error
        raise UsageError(
            f'Model "{name}" could not be downloaded ({_cause(error)}). '
            "Check the connection and the free disk space, and run again."
        ) from error


def _needed(names: Sequence[str], *, code: bool) -> list[str]:
    """Leaves out what transformers would not read: repositories hold weights in many formats."""
    wanted = {
        *files.matching(names, (*_SETTINGS, "*.py") if code else _SETTINGS),
        *files.preferred(names, files.FULL_WEIGHTS),
        *files.preferred(names, files.ADAPTER_WEIGHTS),
    }
    return sorted(wanted - set(files.matching(names, _OTHER_COPIES)))


def _cached(name: str, file: str, revision: str | None) -> Path | None:
    from huggingface_hub import errors, try_to_load_from_cache

    try:
        found = try_to_load_from_cache(name, file, revision=revision)
    except errors.HFValidationError:
        return None
    return Path(found) if isinstance(found, str) else None


def _status(error: Exception) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def _cause(error: Exception) -> str:
    # Not the message, which can hold a signed URL or a proxy's password.
    if status := _status(error):
        return f"HTTP {status}"
    return getattr(error, "strerror", None) or type(error).__name__


def _unknown(name: str, role: Role) -> UsageError:
    return UsageError(
        f'Model "{one_line(name, 200)}" is neither a folder nor a model that the Hugging Face Hub '
        f"lets you read. Check {role.model_flag}. For a private or gated model, accept its terms "
        "and set HF_TOKEN."
    )
