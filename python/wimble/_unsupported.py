"""What pylance has and Wimble lacks. docs/compatibility.md lists it all."""

from __future__ import annotations

from typing import NoReturn

from wimble.errors import UnsupportedError

NO_TEXT_SEARCH = "a filter can use LIKE, regexp_like or contains_tokens"
NO_VECTOR_INDEX = "`nearest` searches exactly, and needs no index"
NO_SQL = "DuckDB and DataFusion query a table as it is"


class Unsupported:
    """Stands for a function, a class or a method, and raises when it is called.

    So a program that only imports the name still runs. In a class, it takes its own name.
    """

    def __init__(self, name: str = "", *, advice: str | None = None) -> None:
        self._name = name
        self._advice = advice

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __call__(self, *arguments: object, **keywords: object) -> NoReturn:
        advice = f"; {self._advice}" if self._advice else ""
        raise UnsupportedError(f"{self._name} is not supported{advice}")


def refuse(**arguments: object) -> None:
    """For arguments that Wimble cannot honour, unless they are None or False."""
    for name, value in arguments.items():
        if value is not None and value is not False:
            raise UnsupportedError(f"{name} is not supported")
