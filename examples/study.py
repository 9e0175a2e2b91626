"""Draws the sweep of study.toml. See docs/analysis.md."""

import matplotlib.pyplot as plt
import pandas as pd

results = pd.read_csv("runs/study/results.csv").query("entrant == 'subject'")
figure, panels = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
for panel, measure in zip(panels, ["bluff_size", "weight_on_advice"], strict=True):
    for scale, rows in results.groupby("env.knowledge.scale"):
        panel.plot(rows["env.num_players"], rows[measure], "o-", label=f"rivals' scale {scale}")
        low, high = rows[f"{measure}_ci95_low"], rows[f"{measure}_ci95_high"]
        panel.fill_between(rows["env.num_players"], low, high, alpha=0.2)
    panel.set(title=measure.replace("_", " ").capitalize(), xlabel="Players", xticks=range(2, 7), ylim=0)
panels[0].legend()
figure.savefig("runs/study/study.png")
