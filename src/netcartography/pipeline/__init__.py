"""The jobs that run several others and draw a report."""
