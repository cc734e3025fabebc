"""Runs a process and records its output."""
