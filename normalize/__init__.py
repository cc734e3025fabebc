"""The second stage: from lines to records."""
