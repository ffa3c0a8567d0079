"""Exact ranks and quantiles of more rows than fit in memory, which lie on disk or on a cluster."""
