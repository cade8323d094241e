"""Runs another implementation in a child process, since it may abort."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any


class ChildError(Exception):
    """The child raised an exception, panicked or aborted."""


class ChildProcess:
    """The child is kept between calls, and replaced if it dies."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Runs a module-level function, which should import the other implementation itself."""
        if self._pool is None:
            self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        try:
            return self._pool.submit(_guarded, function, *arguments).result()
        except BrokenProcessPool:
            self.close()
            raise ChildError("the process aborted") from None

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown()
            self._pool = None


def _guarded(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except BaseException as error:  # A Rust panic is no Exception, and cannot be pickled.
        raise ChildError(f"{type(error).__name__}: {error}") from None
