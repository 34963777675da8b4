"""Exactly which model runs, settled once for the whole run and without importing torch."""

from __future__ import annotations

import platform
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from importlib import metadata
from pathlib import Path
from typing import Any

from pbench_fixtures.backends.local import files, hub
from pbench_fixtures.backends.local.devices import has_gpu_driver
from pbench_fixtures.backends.local.files import Stamp
from pbench_fixtures.backends.local.options import Options, parse_options
from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.errors import FatalError, UsageError, missing_extra
from pbench_fixtures.core.settings import UNDER_TEST, Role
from pbench_fixtures.core.version import __version__

_LIBRARIES = ("torch", "torchvision", "transformers", "tokenizers", "accelerate", "pillow")


@dataclass(frozen=True)
class Weights:
    name: str
    """A Hub id, or a folder as the user gave it."""
    identity: str
    """Changes with anything that can change a reply, because replies are reused under it."""
    options: Options
    commit: str | None
    """None for a folder."""
    folder: str
    host: str
    stamps: tuple[Stamp, ...] = field(repr=False)
    is_adapter: bool = False
    base: Weights | None = None
    """The model that an adapter runs on, unless its weights are beside the adapter's."""

    @property
    def described(self) -> dict[str, str]:
        """What a report shows of them beside the name."""
        described = {"commit": self.commit} if self.commit else {}
        if self.base:
            described["adapter_on"] = "@".join(filter(None, [self.base.name, self.base.commit]))
        elif self.is_adapter:
            described["adapter_on"] = "the weights beside it"
        return described

    def locate(self) -> Path:
        """The model's folder on this machine, which need not be the one that resolved it."""
        folder = Path(self.folder)
        if self.commit and not (self.host == platform.node() and folder.is_dir()):
            return hub.fetch(
                self.name, self.commit, code=self.options.trust_remote_code, role=self.options.role
            )
        if not folder.is_dir():
            raise FatalError(
                f"Model folder {folder} is not on {platform.node()}. Put it at that path on "
                f"every worker's machine, or give {self.options.role.model_flag} a Hub id."
            )
        return folder

    def check_unchanged(self) -> None:
        """A training job can overwrite a checkpoint after its identity was taken."""
        if self.base:
            self.base.check_unchanged()
        if self.commit:
            return
        # A copy on another machine has times of its own.
        fields = len(Stamp._fields) if self.host == platform.node() else 2
        now = {stamp.name: stamp[:fields] for stamp in files.stamps(Path(self.folder))}
        then = {stamp.name: stamp[:fields] for stamp in self.stamps}
        for name in now | then:
            is_code = self.options.trust_remote_code and name.endswith(".py") and "/" not in name
            is_read = is_code or files.is_part_of_model(name, code=False)
            if is_read and now.get(name) != then.get(name):
                raise FatalError(
                    f"{Path(self.folder, name)} is not the file that the run started with. "
                    "Run again once the checkpoint is completely written."
                )


def resolve(model: str, options: Mapping[str, Any], role: Role = UNDER_TEST) -> Weights:
    """Checks the options, and pins `model` to a Hub commit or to a folder's present files."""
    weights = _pinned(model, parse_options(options, role))
    if not weights.is_adapter:
        return weights
    peft = _versions(["peft"], "An adapter")
    base = None if files.has_full_weights(Path(weights.folder)) else _base_of(weights)
    identity = digest(weights.identity, base and base.identity, peft)
    return replace(weights, identity=identity, base=base)


def _pinned(model: str, options: Options) -> Weights:
    versions = _versions(_LIBRARIES, "A local model")
    path, role, code = Path(model).expanduser(), options.role, options.trust_remote_code
    if path.is_file():
        raise UsageError(f'Model "{model}" is a file. Give {role.model_flag} its folder.')
    commit = None
    stamps: tuple[Stamp, ...] = ()
    if model and path.is_dir():
        if options.revision:
            raise UsageError(
                f'{role.option_flag} revision chooses a commit on the Hub, and "{model}" is a '
                "folder. Leave the option out."
            )
        folder = path.resolve()
        stamps = tuple(s for s in files.stamps(folder) if files.is_part_of_model(s.name, code=code))
    else:
        folder = hub.fetch(model, options.revision, code=code, role=role)
        commit = folder.name
    files.check(model, folder, role)

    # The commit counts, and not the branch or tag that led to it.
    chosen = {
        name: value for name, value in asdict(options).items() if name not in ("revision", "role")
    }
    # What "auto" means for the device and the dtype depends on the machine.
    machine = (platform.system(), platform.machine(), has_gpu_driver())
    source = (model, commit) if commit else (str(folder), stamps)
    return Weights(
        name=model,
        identity=digest(source, chosen, versions, __version__, machine),
        options=options,
        commit=commit,
        folder=str(folder),
        host=platform.node(),
        stamps=stamps,
        is_adapter=files.has(folder, [files.ADAPTER_CONFIG]),
    )


def _base_of(adapter: Weights) -> Weights:
    file = Path(adapter.folder, files.ADAPTER_CONFIG)
    config = files.settings(file)
    name = str(config.get("base_model_name_or_path") or "")
    revision = None if Path(name).expanduser().is_dir() else config.get("revision")
    try:
        if not name:
            raise UsageError("It names none.")
        base = _pinned(name, replace(adapter.options, revision=revision))
        if base.is_adapter:
            raise UsageError(f'"{name}" is an adapter too.')
    except UsageError as error:
        raise UsageError(
            f'Model "{adapter.name}" is an adapter, whose base model cannot be used. Set '
            f"base_model_name_or_path in {file} to a full model's Hub id or folder. {error}"
        ) from None
    return base


def _versions(libraries: Iterable[str], needed_for: str) -> dict[str, str]:
    try:
        return {library: metadata.version(library) for library in libraries}
    except metadata.PackageNotFoundError:
        raise missing_extra("local", needed_for) from None
