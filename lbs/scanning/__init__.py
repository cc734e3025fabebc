"""Chains the stages: from the options of a scan to its report."""
