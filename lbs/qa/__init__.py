"""Cases, runs and suites: the frame around the guard."""
