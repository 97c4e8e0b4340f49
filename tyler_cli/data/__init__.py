"""Read users' data files: delimited text, .xlsx, .npy and .mat."""

from tyler_cli.data.load import load_array, load_table
from tyler_cli.data.options import DATA_FILE, ReadOptions, data_options
from tyler_cli.data.table import Table

__all__ = ["DATA_FILE", "ReadOptions", "Table", "data_options", "load_array", "load_table"]
