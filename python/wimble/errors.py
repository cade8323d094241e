"""Every error that Wimble raises is an `Error`, and also the built-in type that fits."""

from collections.abc import Iterator
from contextlib import contextmanager


class Error(Exception):
    """The base of all of Wimble's errors."""


class InvalidArgumentError(Error, ValueError):
    """The caller's mistake."""


class NotFoundError(Error, FileNotFoundError, ValueError):
    """No such file, table, version or tag."""


class CorruptError(Error, OSError):
    """Damaged or inconsistent bytes."""


class UnsupportedError(Error, NotImplementedError):
    """Valid, but not implemented."""


class LimitError(Error, MemoryError):
    """Past the memory limit, or a stated limit of size or nesting."""


class ConflictError(Error, OSError):
    """Another writer got there first."""

    retryable = False
    """Whether the change may land if it is worked out again from the newest version."""


class StorageError(Error, OSError):
    """The disk or the object store failed."""


class CommitUnknownError(Error, OSError):
    """The store failed during a commit, whose outcome could not be learnt."""


class CancelledError(Error, RuntimeError):
    """The host stopped the operation."""


class _RetryableConflictError(ConflictError):
    retryable = True


class _ArgumentTypeError(InvalidArgumentError, TypeError):
    """An argument of the wrong type."""


class _RowIndexError(InvalidArgumentError, IndexError):
    """A row position that is out of range."""


class _InvalidOSError(InvalidArgumentError, OSError):
    """A mistake that pylance reports as an `OSError`."""


class _InvalidKeyError(InvalidArgumentError, KeyError):
    """A mistake that pylance reports as a `KeyError`."""

    __str__ = Exception.__str__  # A KeyError would quote its message.


class _InvalidRuntimeError(InvalidArgumentError, RuntimeError):
    """A mistake that pylance reports as a `RuntimeError`."""


class _InvalidOverflowError(InvalidArgumentError, OverflowError):
    """A mistake that pylance reports as an `OverflowError`."""


class _RowIndexOSError(_RowIndexError, OSError):
    """A row position past the end of a table."""


class _UnsupportedBufferError(UnsupportedError, BufferError):
    """What DLPack's protocol reports as a `BufferError`."""


class _NotFoundKeyError(NotFoundError, KeyError):
    """Something missing that pylance reports as a `KeyError`."""

    __str__ = Exception.__str__


class _NotFoundRuntimeError(NotFoundError, RuntimeError):
    """Something missing that pylance reports as a `RuntimeError`."""


@contextmanager
def also(builtin: type[Exception]) -> Iterator[None]:
    """Makes a caller's mistake also the built-in type that pylance raises in the same call."""
    try:
        yield
    except (InvalidArgumentError, NotFoundError) as error:
        kinds = () if isinstance(error, builtin) else type(error).__subclasses__()
        kind = next((kind for kind in kinds if issubclass(kind, builtin)), None)
        if kind is None:
            raise
        raise kind(*error.args).with_traceback(error.__traceback__) from error.__cause__
