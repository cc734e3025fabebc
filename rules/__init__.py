"""What lbs knows about log text, as YAML, and its loader."""
