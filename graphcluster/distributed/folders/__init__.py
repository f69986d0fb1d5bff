"""A folder of Parquet files as Dask rows, and a folder of labels for them."""
