"""A project's own files: lbs.toml, variables, cases, suites and run folders."""
