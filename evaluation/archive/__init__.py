"""The file that results are saved in: a zip of JSON and Parquet, which holds no code."""
