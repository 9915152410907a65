"""relmr-scale. It needs only Python's standard library, as that is all that some clusters have."""
