"""Flows from link loads: what to expect of each flow, and the nearest flows that explain the counters."""
