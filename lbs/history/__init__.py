"""The parquet store of past runs, and the questions it answers."""
