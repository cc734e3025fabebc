"""Guards a pytest session."""
