"""SQL over the tables of one trace or of many, through the optional DuckDB."""
