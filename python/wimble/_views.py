"""Plain strings and binaries in place of views, for the libraries that stumble on views."""

from __future__ import annotations

import pyarrow as pa


def without_views(schema: pa.Schema) -> pa.Schema:
    return pa.schema(map(field_without_views, schema), schema.metadata)


def field_without_views(field: pa.Field) -> pa.Field:
    return field.with_type(_type_without_views(field.type))


def _type_without_views(type_: pa.DataType) -> pa.DataType:
    if type_ == pa.string_view():
        return pa.string()
    if type_ == pa.binary_view():
        return pa.binary()
    if isinstance(type_, pa.BaseExtensionType):
        storage = _type_without_views(type_.storage_type)
        if storage == type_.storage_type:
            return type_
        return pa.json_(storage) if type_.extension_name == "arrow.json" else storage
    if pa.types.is_dictionary(type_):
        return pa.dictionary(type_.index_type, _type_without_views(type_.value_type), type_.ordered)
    if pa.types.is_run_end_encoded(type_):
        return pa.run_end_encoded(type_.run_end_type, _type_without_views(type_.value_type))
    if pa.types.is_struct(type_):
        return pa.struct([field_without_views(field) for field in type_])
    if pa.types.is_map(type_):
        key, item = field_without_views(type_.key_field), field_without_views(type_.item_field)
        return pa.map_(key, item, type_.keys_sorted)
    if pa.types.is_fixed_size_list(type_):
        return pa.list_(field_without_views(type_.value_field), type_.list_size)
    make_list = _LIST_MAKERS.get(type(type_))
    return make_list(field_without_views(type_.value_field)) if make_list else type_


_LIST_MAKERS = {
    pa.ListType: pa.list_,
    pa.LargeListType: pa.large_list,
    pa.ListViewType: pa.list_view,
    pa.LargeListViewType: pa.large_list_view,
}
