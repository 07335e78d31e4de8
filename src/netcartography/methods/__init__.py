"""The algorithms, on arrays only. Time runs along rows, and NaN is a missing value."""
