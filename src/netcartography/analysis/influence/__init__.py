"""Influence graphs from event logs."""
