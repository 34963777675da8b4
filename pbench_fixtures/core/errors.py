"""The ways a run can go wrong. Each message names the place, the cause and the remedy."""


class PbenchError(Exception):
    """An expected failure: its message is shown, and its traceback is not."""


class UsageError(PbenchError):
    """Bad options or files, found before any model is called."""


class OverwriteError(UsageError):
    """The output would replace an input, so nothing in its folder may be touched."""


class ItemError(PbenchError):
    """One item could not be answered or judged. It gets no score, and the run goes on."""


class OutageError(ItemError):
    """An endpoint did not answer, even after retries. Many in a row end the run."""


class FatalError(PbenchError):
    """No later item can succeed either, as with a bad key. It ends the run."""


def described(error: BaseException) -> str:
    return str(error) if isinstance(error, PbenchError) else f"{type(error).__name__}: {error}"


def missing_extra(extra: str, needed_for: str) -> UsageError:
    return UsageError(
        f'{needed_for} needs the "{extra}" extra, which is not installed. '
        f'In a clone of pbench, run: pip install ".[{extra}]"'
    )
