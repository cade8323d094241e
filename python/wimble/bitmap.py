"""Sets of fragment IDs."""

from collections.abc import Iterator

__all__ = ["Bitmap"]


class Bitmap(set[int]):
    """A set that iterates in ascending order."""

    def __iter__(self) -> Iterator[int]:
        return iter(sorted(super().__iter__()))
