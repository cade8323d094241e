"""pylance shares its caches through sessions. All of Wimble's handles share one cache."""

from __future__ import annotations

from wimble._unsupported import Unsupported, refuse


class Session:
    """Stands for that cache, which `wimble.configure` bounds, so the sizes are unused."""

    def __init__(
        self,
        index_cache_size_bytes: int | None = None,
        metadata_cache_size_bytes: int | None = None,
        index_cache_backend: object = None,
        metadata_cache_backend: object = None,
        store_registry: object = None,
    ) -> None:
        refuse(
            index_cache_backend=index_cache_backend,
            metadata_cache_backend=metadata_cache_backend,
            store_registry=store_registry,
        )

    def is_same_as(self, other: Session) -> bool:
        return isinstance(other, Session)

    cache_diagnostics = Unsupported()
    index_cache_size_bytes = Unsupported()
    set_index_cache_capacity = Unsupported()
    set_metadata_cache_capacity = Unsupported()
    size_bytes = Unsupported()
