"""Fits types to what pyarrow writes as Parquet, or as an IPC file. No value changes."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from wimble._data import has_dictionary
from wimble._views import field_without_views
from wimble.errors import InvalidArgumentError, UnsupportedError

_Batches = Iterable[pa.RecordBatch]
_Rule = Callable[[pa.DataType], pa.DataType]

_TEXT = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
_LISTS = {
    pa.ListType: pa.list_,
    pa.LargeListType: pa.large_list,
    pa.ListViewType: pa.list_view,
    pa.LargeListViewType: pa.large_list_view,
}


def for_parquet(schema: pa.Schema, batches: _Batches) -> tuple[pa.Schema, _Batches]:
    def fit(type_: pa.DataType) -> pa.DataType:
        # pyarrow's writer fails on a view within a struct or a list.
        return _parquet_type(_without_views(type_) if type_.num_fields else type_)

    return _fitted(schema, batches, fit)


def for_ipc_file(schema: pa.Schema, batches: _Batches) -> tuple[pa.Schema, _Batches]:
    if not any(map(has_dictionary, schema.types)):
        return schema, batches
    schema, batches = _fitted(schema, batches, _ipc_file_type)
    return schema, _with_growing_dictionaries(batches)


def _without_views(type_: pa.DataType) -> pa.DataType:
    return field_without_views(pa.field("", type_)).type


def _parquet_type(type_: pa.DataType) -> pa.DataType:
    no_fields = pa.types.is_struct(type_) and not type_.num_fields
    if no_fields or pa.types.is_union(type_) or str(type_).endswith("_interval"):
        raise UnsupportedError(f"Parquet cannot hold {type_}")
    if pa.types.is_decimal(type_) and not 0 <= type_.scale <= type_.precision:
        scale = max(type_.scale, 0)
        precision = max(type_.precision - type_.scale, 0) + scale
        if precision > 76:
            raise UnsupportedError(f"Parquet cannot hold {type_}")
        return (pa.decimal128 if precision <= 38 else pa.decimal256)(precision, scale)
    if pa.types.is_dictionary(type_) or pa.types.is_run_end_encoded(type_):
        values = _parquet_type(_without_views(type_.value_type))
        return _widened(type_, values) if values in _TEXT else values
    return _with_children(type_, _parquet_type)


def _ipc_file_type(type_: pa.DataType) -> pa.DataType:
    if not has_dictionary(type_):
        return type_
    if pa.types.is_dictionary(type_) or pa.types.is_run_end_encoded(type_):
        values = _ipc_file_type(_without_views(type_.value_type))
        special = pa.types.is_dictionary(values) or isinstance(values, pa.BaseExtensionType)
        can_grow = not (special or pa.types.is_nested(values) or pa.types.is_null(values))
        return _widened(type_, values) if can_grow else values
    return _with_children(type_, _ipc_file_type)


def _widened(coded: pa.DataType, values: pa.DataType) -> pa.DataType:
    """The batches' dictionaries are merged, so together they may outgrow a narrow index."""
    if not pa.types.is_dictionary(coded):
        return values
    index = coded.index_type if coded.index_type.bit_width >= 32 else pa.int32()
    return pa.dictionary(index, values, coded.ordered)


def _with_children(type_: pa.DataType, rule: _Rule) -> pa.DataType:
    if isinstance(type_, pa.BaseExtensionType):
        storage = rule(type_.storage_type)
        return type_ if storage == type_.storage_type else storage
    fields = [type_.field(index) for index in range(type_.num_fields)]
    fields = [field.with_type(rule(field.type)) for field in fields]
    if pa.types.is_struct(type_):
        return pa.struct(fields)
    if pa.types.is_map(type_):
        return pa.map_(*fields[0].type, keys_sorted=type_.keys_sorted)
    if pa.types.is_fixed_size_list(type_):
        return pa.list_(fields[0], type_.list_size)
    return _LISTS[type(type_)](fields[0]) if type(type_) in _LISTS else type_


def _fitted(schema: pa.Schema, batches: _Batches, rule: _Rule) -> tuple[pa.Schema, _Batches]:
    fields = []
    for field in schema:
        try:
            fields.append(field.with_type(rule(field.type)))
        except UnsupportedError as error:
            raise UnsupportedError(f"column {field.name!r}: {error}") from None
    changing = [i for i, f in enumerate(schema) if f != fields[i] or has_dictionary(f.type)]

    def fit(batch: pa.RecordBatch) -> pa.RecordBatch:
        for index in changing:
            field = fields[index]
            batch = batch.set_column(index, field, _cast(batch.column(index), field.type))
        return batch

    return pa.schema(fields, schema.metadata), map(fit, batches)


def _cast(array: pa.Array, to: pa.DataType) -> pa.Array:
    """pyarrow's own cast does not decode nested values, nor runs."""
    type_ = array.type
    if type_ == to and not has_dictionary(to):
        return array
    if isinstance(type_, pa.BaseExtensionType):
        if isinstance(to, pa.BaseExtensionType):
            return to.wrap_array(_cast(array.storage, to.storage_type))
        return _cast(array.storage, to)
    if pa.types.is_run_end_encoded(type_):
        runs = pa.RunEndEncodedArray.from_arrays(array.run_ends, pa.arange(0, len(array.run_ends)))
        return _cast(array.values, to).take(pc.run_end_decode(runs.slice(array.offset, len(array))))
    if pa.types.is_dictionary(type_):
        return _cast_dictionary(array, to)
    if pa.types.is_struct(type_):
        children = [_cast(array.field(index), field.type) for index, field in enumerate(to)]
        return pa.StructArray.from_arrays(children, fields=list(to), mask=array.is_null())
    if pa.types.is_union(type_):
        return array
    if type_.num_fields:
        own, items = array.buffers()[: type_.num_buffers], _cast(array.values, to.field(0).type)
        return pa.Array.from_buffers(to, len(array), own, offset=array.offset, children=[items])
    return array.cast(to)


def _cast_dictionary(array: pa.DictionaryArray, to: pa.DataType) -> pa.Array:
    if not pa.types.is_dictionary(to) or pa.types.is_dictionary(array.type.value_type):
        return _cast(array.dictionary, to).take(array.indices)
    values, indices = _cast(array.dictionary, to.value_type), array.indices
    if values.null_count:  # Neither writer takes a null in a dictionary.
        valid = values.is_valid()
        places = pc.subtract(pc.cumulative_sum(valid.cast(pa.int64())), 1)
        values, indices = values.filter(valid), pc.if_else(valid, places, None).take(indices)
    return pa.DictionaryArray.from_arrays(indices.cast(to.index_type), values, ordered=to.ordered)


def _with_growing_dictionaries(batches: _Batches) -> Iterator[pa.RecordBatch]:
    """An IPC file can add to a dictionary, but cannot replace it."""
    previous = None
    for batch in batches:
        if previous is not None:
            if not len(batch):
                continue
            both = pa.Table.from_batches([previous.slice(0, 1), batch])
            grown = both.unify_dictionaries().to_batches()[-1]
            _check_orders(batch, grown)
            batch = grown
        yield batch
        previous = batch


def _check_orders(batch: pa.RecordBatch, grown: pa.RecordBatch) -> None:
    for index, field in enumerate(batch.schema):
        if not has_dictionary(field.type):
            continue
        pairs = zip(_ordered(batch.column(index)), _ordered(grown.column(index)), strict=True)
        for own, merged in pairs:
            places = pc.index_in(own.unique(), merged)
            if pc.any(pc.less(places[1:], places[:-1])).as_py():
                raise InvalidArgumentError(
                    f"column {field.name!r}: an Arrow file cannot reorder ordered categories"
                    " between batches; a stream (.arrows) can"
                )


def _ordered(array: pa.Array) -> Iterable[pa.Array]:
    """Its ordered dictionaries, at any depth."""
    type_ = array.type
    if not has_dictionary(type_):
        return []
    if pa.types.is_dictionary(type_):
        return [array.dictionary] if type_.ordered else []
    if isinstance(type_, pa.BaseExtensionType):
        return _ordered(array.storage)
    if pa.types.is_struct(type_) or pa.types.is_union(type_):
        children = map(array.field, range(type_.num_fields))
        return itertools.chain.from_iterable(map(_ordered, children))
    return _ordered(array.values)
