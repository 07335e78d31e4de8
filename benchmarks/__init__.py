"""Each module measures one set of figures: `python -m benchmarks.NAME`."""
