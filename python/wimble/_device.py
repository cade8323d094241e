"""Columns in GPU memory."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from wimble import _arguments, _native
from wimble.errors import UnsupportedError, _InvalidKeyError, _UnsupportedBufferError

if TYPE_CHECKING:
    import pyarrow as pa


class ColumnPlan(NamedTuple):
    """How a column got to the GPU."""

    fallback: str | None
    """Why the CPU decoded it, or None if the GPU did."""
    uploaded_bytes: int


class _OnDevice:
    """Arrow's device protocols. What they export shares the memory, and may outlive this."""

    def __init__(self, native: _native.DeviceArray) -> None:
        self._native = native

    @property
    def device(self) -> int:
        """The GPU, as CUDA numbers them."""
        return self._native.device()[1]

    def __len__(self) -> int:
        return self._native.length()

    def __arrow_c_schema__(self) -> object:
        return self._native.export_schema()

    def __arrow_c_device_array__(
        self, requested_schema: object = None, **options: object
    ) -> tuple[object, object]:
        _refuse(options)
        return self._native.export_schema(), self._native.export_array()

    def __arrow_c_device_stream__(
        self, requested_schema: object = None, **options: object
    ) -> object:
        _refuse(options)
        return self._native.export_stream()


def _refuse(options: dict[str, object]) -> None:
    if unknown := [name for name, value in options.items() if value is not None]:
        raise UnsupportedError(f"the option {unknown[0]} is not supported")


class DeviceColumn(_OnDevice):
    """One column of a `DeviceBatch`.

    Numbers without nulls, and fixed-size lists of them, are also tensors for DLPack.
    """

    def __init__(self, native: _native.DeviceArray, field: pa.Field) -> None:
        super().__init__(native)
        self._field = field

    @property
    def type(self) -> pa.DataType:
        return self._field.type

    @property
    def null_count(self) -> int:
        return self._native.null_count()

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._native.device()

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """The values are complete already, so they are safe to use on any `stream`."""
        try:
            if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
                raise UnsupportedError("a tensor is only shared where it is, never copied")
            return self._native.export_tensor(max_version is not None and max_version[0] >= 1)
        except UnsupportedError as error:
            raise _UnsupportedBufferError(f"column {self._field.name!r}: {error}") from None

    def __repr__(self) -> str:
        return f"<wimble.DeviceColumn {self._field.name!r}: {self.type}, {len(self):,} rows>"


class DeviceBatch(_OnDevice):
    """Rows in GPU memory, from `File.to_device`. Each column is one array."""

    def __init__(self, decoded: tuple[_native.DeviceArray, list[tuple[str | None, int]]]) -> None:
        super().__init__(decoded[0])
        self._schema = self._native.schema()
        self._plan = decoded[1]

    @property
    def schema(self) -> pa.Schema:
        """The columns and their types."""
        return self._schema

    @property
    def plan(self) -> dict[str, ColumnPlan]:
        """By column: whether the CPU had to decode it and why, and what crossed the bus."""
        return dict(zip(self._schema.names, map(ColumnPlan._make, self._plan), strict=True))

    def column(self, name: str) -> DeviceColumn:
        """Returns a column, which keeps only its own memory alive."""
        _arguments.text("name", name)
        positions = self._schema.get_all_field_indices(name)
        if not positions:
            raise _InvalidKeyError(f"there is no column {name!r}")
        return DeviceColumn(self._native.child(positions[0]), self._schema.field(positions[0]))

    __getitem__ = column

    def to_table(self) -> pa.Table:
        """Copies the rows back to the host."""
        import pyarrow as pa

        return pa.Table.from_batches([self._native.download()])

    def __repr__(self) -> str:
        shape = f"{len(self):,} rows, {len(self._plan):,} columns"
        return f"<wimble.DeviceBatch on GPU {self.device}: {shape}>"
