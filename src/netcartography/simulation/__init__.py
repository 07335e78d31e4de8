"""Test traffic with known truth."""
