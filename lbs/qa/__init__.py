"""Cases, runs, suites, services and evidence bundles."""
