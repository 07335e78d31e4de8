"""Low rank plus compressed sparse recovery by routers that talk only to their neighbours."""
