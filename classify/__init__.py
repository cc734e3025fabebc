"""The third stage: from records to incidents."""
