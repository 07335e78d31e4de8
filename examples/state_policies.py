"""Which US states do the others follow? `python examples/state_policies.py state-policies.csv [FOLDER]`

The file has the columns statenam, policy and adopt_year of the State Policy Innovation and Diffusion database
(Boehmke and others). Each policy is a cascade.
"""

import sys

import netcartography as nc

events = nc.read_events(sys.argv[1], cascade_column="policy", node_column="statenam", time_column="adopt_year")
recent = events[events.groupby("cascade")["time"].transform("min") >= 1950]

result = nc.track_influence(recent, period=10)
print(*result.describe(), sep="\n")
print(result.influencers.head().to_string(index=False, float_format="%.2f"))
if len(sys.argv) > 2:
    result.write(sys.argv[2])
