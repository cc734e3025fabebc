"""The first stage: from file names to numbered lines."""
