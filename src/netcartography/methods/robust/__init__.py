"""Models with an explicit, sparse outlier term (Mateos and Giannakis). Samples run along rows."""
