"""Threads for blocks of rows, and the connection to a Dask cluster."""
