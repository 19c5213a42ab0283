"""Fit the Wisconsin breast cancer table that ships with scikit-learn, and check the score on unseen rows."""

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

import tabwright

bunch = load_breast_cancer(as_frame=True)
table = bunch.data.assign(diagnosis=bunch.target_names[bunch.target])
train, unseen = train_test_split(table, test_size=0.25, random_state=0, stratify=table["diagnosis"])

run = tabwright.fit(train, target="diagnosis", time_budget=10, out="runs/demo", overwrite=True, verbose=True)

print(f"\nThe best trials:\n{run.leaderboard.head(5).iloc[:, :7].round(4).to_string(index=False)}")
print(f"\nOn {len(unseen)} rows that the run never saw:\n{tabwright.evaluate(run.model, unseen).round(4)}")
