"""Delay maps and probe plans."""
