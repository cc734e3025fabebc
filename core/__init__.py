"""The log guard. It has no public Python API yet."""
