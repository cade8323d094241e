"""Files and tables in Ray Data."""

from wimble.ray._reading import read_files, read_table
from wimble.ray._writing import TableSink, add_columns, compact_files, write_table

__all__ = ["TableSink", "add_columns", "compact_files", "read_files", "read_table", "write_table"]
