"""The default way to complete link loads, and the held-out test of any way."""
