"""Files and live sources: a module per format."""
