"""Items from a source. `core.registry` lists the built-in ones."""

from pathlib import Path

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.imports import IMPORT_NAME
from pbench_fixtures.core.items import Suite
from pbench_fixtures.core.registry import SUITES, suite_hook
from pbench_fixtures.core.settings import Settings


def load_suite(spec: str, settings: Settings) -> Suite:
    """The sample of `NAME`, `NAME:PATH`, `FILE` or `package.module:factory`."""
    name, _, location = spec.partition(":")
    if name in SUITES:
        suite: Suite = suite_hook(name, "load")(
            name, Path(location) if location else None, settings
        )
        return suite
    if IMPORT_NAME.fullmatch(spec) and not Path(spec).is_file():
        from pbench_fixtures.suites.user.factory import load_factory

        return load_factory(spec, settings)
    if not Path(spec).is_file():
        raise UsageError(
            f'Unknown suite "{spec}": it is neither a file nor a built-in suite. '
            f"Give --pb-suite a suite file, or one of: {', '.join(SUITES)}."
        )
    from pbench_fixtures.suites.described import load_described
    from pbench_fixtures.suites.described.description import read_description
    from pbench_fixtures.suites.user.loading import load_file

    if description := read_description(Path(spec)):
        return load_described(description, settings)
    return load_file(Path(spec), settings)
