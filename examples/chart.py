"""Data in, a chart out: glovebox run examples/chart.py --file examples/sales.csv --out results"""

import matplotlib.pyplot as plt
import pandas as pd

totals = pd.read_csv("sales.csv").groupby("region")["amount"].sum()
print(totals.to_string())
totals.plot.bar(title="Sales by region", rot=0)
plt.show()
