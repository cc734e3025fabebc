"""This folder goes on the PYTHONPATH of captured commands, so it holds nothing but the probe."""
