"""What a table says of itself: its numbered schema, its config and its metadata."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from wimble import _arguments, _native
from wimble._table.handle import Handle, string_pairs
from wimble._table.operations import DatasetBasePath, LanceOperation, to_native
from wimble.errors import _InvalidOSError
from wimble.schema import LanceSchema

_Edit = LanceOperation.UpdateMap


class Metadata(Handle):
    """Each `update_` method makes a version. A value of None removes its key, and `replace`
    removes every key that is not given."""

    @property
    def lance_schema(self) -> LanceSchema:
        """The schema with its field IDs."""
        return LanceSchema(self._table.fields())

    @property
    def max_field_id(self) -> int:
        """The highest ID in the schema or in any data file."""
        return self._table.max_field_id()

    @property
    def data_storage_version(self) -> str:
        """The version of new data files: "2.2", say, or "vortex-1"."""
        return self._table.data_version()

    @property
    def has_stable_row_ids(self) -> bool:
        return self._table.has_stable_row_ids()

    @property
    def initial_storage_options(self) -> dict[str, str] | None:
        return self._storage_options and dict(self._storage_options)

    def latest_storage_options(self) -> dict[str, str] | None:
        """Nothing renews them, so they are the initial ones."""
        return self.initial_storage_options

    def config(self) -> dict[str, str]:
        """Settings for the libraries that write to the table."""
        return self._table.config()

    @property
    def metadata(self) -> dict[str, str]:
        """The user's own keys and values."""
        return self._table.metadata()

    @property
    def schema_metadata(self) -> dict[str, str]:
        stored = self._table.fields().to_arrow().metadata or {}
        return {key.decode(): value.decode(errors="replace") for key, value in stored.items()}

    def update_config(
        self, values: Mapping[str, str | None], *, replace: bool = False
    ) -> dict[str, str]:
        self._commit(LanceOperation.UpdateConfig(config_updates=_Edit(values, replace)))
        return self.config()

    def delete_config_keys(self, keys: Iterable[str]) -> None:
        self.update_config(dict.fromkeys(key.decode() for key in _arguments.names("keys", keys)))

    def update_metadata(
        self, values: Mapping[str, str | None], *, replace: bool = False
    ) -> dict[str, str]:
        self._commit(LanceOperation.UpdateConfig(table_metadata_updates=_Edit(values, replace)))
        return self.metadata

    def update_schema_metadata(
        self, values: Mapping[str, str | None], *, replace: bool = False
    ) -> dict[str, str]:
        self._commit(LanceOperation.UpdateConfig(schema_metadata_updates=_Edit(values, replace)))
        return self.schema_metadata

    def update_field_metadata(
        self, field_updates: Mapping[str, Mapping[str, str | None]], *, replace: bool = False
    ) -> None:
        """Takes each field by its name or dotted path."""
        fields, edits = self._table.fields(), {}
        for path, values in _arguments.mapping("field_updates", field_updates).items():
            if not (ids := fields.find(_arguments.text("a field's path", path))):
                raise _InvalidOSError(f"the table has no field {path!r}")
            edits[ids[-1]] = _Edit(values, replace)
        self._commit(LanceOperation.UpdateConfig(field_metadata_updates=edits))

    def replace_schema_metadata(self, new_metadata: Mapping[str, str]) -> None:
        self.update_schema_metadata(new_metadata, replace=True)

    def replace_field_metadata(self, field_name: str, new_metadata: Mapping[str, str]) -> None:
        _arguments.text("field_name", field_name)
        self.update_field_metadata({field_name: new_metadata}, replace=True)

    def base_paths(self) -> dict[int, DatasetBasePath]:
        """The other places where files of the table lie, by ID."""
        return {parts[-1]: DatasetBasePath(*parts) for parts in self._table.bases()}

    def add_bases(
        self,
        new_bases: Iterable[DatasetBasePath],
        transaction_properties: Mapping[str, str] | None = None,
    ) -> None:
        bases = _arguments.instances("new_bases", new_bases, DatasetBasePath)
        self._commit(LanceOperation.UpdateBases(bases), transaction_properties)

    def _commit(
        self, operation: LanceOperation.BaseOperation, properties: Mapping[str, str] | None = None
    ) -> None:
        pairs = string_pairs("transaction_properties", properties)
        self._table = _native.commit(self._table, to_native(operation), pairs, None, None, None)
