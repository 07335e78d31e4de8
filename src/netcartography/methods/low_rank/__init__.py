"""Low rank plus compressed sparse recovery (Mardani, Mateos and Giannakis): batch, online, and when it is exact."""
