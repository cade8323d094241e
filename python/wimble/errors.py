"""Every error that Wimble raises is an `Error`, and also the built-in type that fits."""


class Error(Exception):
    """The base of all of Wimble's errors."""


class InvalidArgumentError(Error, ValueError):
    """The caller's mistake."""


class NotFoundError(Error, FileNotFoundError, ValueError):
    """No such file."""


class CorruptError(Error, OSError):
    """Damaged or inconsistent bytes."""


class UnsupportedError(Error, NotImplementedError):
    """Valid, but not implemented."""


class LimitError(Error, MemoryError):
    """Past the memory limit, or a stated limit of size or nesting."""


class ConflictError(Error, OSError):
    """Another writer got there first."""


class StorageError(Error, OSError):
    """The disk or the object store failed."""


class CommitUnknownError(Error, OSError):
    """The store failed during a commit, whose outcome could not be learnt."""


class CancelledError(Error, RuntimeError):
    """The host stopped the operation."""


class _ArgumentTypeError(InvalidArgumentError, TypeError):
    """An argument of the wrong type."""


class _RowIndexError(InvalidArgumentError, IndexError):
    """A row position that is out of range."""
