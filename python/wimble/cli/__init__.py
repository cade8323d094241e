"""The `wimble` command."""

from __future__ import annotations

import os
import signal
import sys
from typing import NoReturn, cast

import click

from wimble.cli.commands import wimble_command
from wimble.cli.terminal import printable
from wimble.errors import Error


class _WithoutPandas:
    """Wherever pandas is installed pyarrow imports it, which takes longer than most commands do."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("the command line does without pandas", name=name)


def _leave(number: int, _: object) -> None:
    """Leaves through an exception, which removes a half-written output."""

    def throw(*_: object) -> None:
        if not isinstance(sys.exception(), KeyboardInterrupt | SystemExit):
            raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)

    # pyarrow drops whatever is raised while it looks for optional modules, so it is raised again.
    signal.signal(signal.SIGALRM, throw)
    signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
    throw()


def main() -> NoReturn:
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _leave)
    sys.meta_path.insert(0, _WithoutPandas())
    try:
        status = run(sys.argv[1:])
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
    except SystemExit as terminated:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        status = cast(int, terminated.code)
    # pyarrow's threads may still be letting go of Python objects, and would abort the process if
    # the interpreter shut down around them.
    os._exit(status)


def run(arguments: list[str]) -> int:
    """Returns the exit status. Every failure is one line on standard error."""
    try:
        with wimble_command.make_context("wimble", arguments or ["--help"]) as context:
            wimble_command.invoke(context)
        sys.stdout.flush()
    except click.exceptions.Exit as finished:  # Click has flushed its help or its version.
        return finished.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "wimble"
        return _fail(f"{error.format_message()} See '{command} --help'.", 2)
    except BrokenPipeError:
        _discard_output()
    except KeyboardInterrupt:
        return _fail("interrupted", 128 + signal.SIGINT)
    except Exception as error:
        return _fail(_describe(error), 1)
    return 0


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, Error | OSError):
        return str(error)
    return f"{type(error).__name__}: {error}"


def _fail(message: str, status: int) -> int:
    try:
        sys.stdout.flush()
    except OSError:
        _discard_output()
    print(f"wimble: {printable(message.strip())}", file=sys.stderr)
    return status


def _discard_output() -> None:
    """Otherwise the interpreter complains of what it cannot flush as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
