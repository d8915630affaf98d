"""An ordinary job: its output comes back as it is."""

import statistics

readings = [19.5, 21.0, 22.5, 23.0]
print("mean", statistics.mean(readings))
