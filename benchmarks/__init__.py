"""The benchmarks. Run one from the root of the clone: `python -m benchmarks.NAME`."""
