"""Semi-supervised dictionary learning for link loads (Forero, Rajawat and Giannakis), batch and online."""
