"""Change pursuit: which causes switched on and off, judged from the counters' sample-to-sample increments.

The increments are e(t) = D (w(t) + c(t)). D has a column per cause. The background w(t) is Gaussian, with a
variance per cause that drifts with time. The changes c(t) are few: each rises over some samples, holds, and falls.
"""
