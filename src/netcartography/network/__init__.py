"""Topology, routing and counters."""
