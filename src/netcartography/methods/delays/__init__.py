"""Every path's delay from probes on a few of them, and the choice of the paths to probe."""
