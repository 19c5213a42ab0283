"""Where tasks run: local processes, the caller itself, or a Dask cluster."""
