"""`netcarto watch`: the live service."""
