"""Where rows come from: frames, files, LazyFrames and Dask collections."""
