"""The `Table` type, with its columns, sorting and export."""
