"""Small seeded tables, and a quick way to fit them."""

import numpy as np
import pandas as pd

import tabwright


def mixed(task="binary", rows=400, seed=0):
    """Numbers with gaps, a category with gaps and one of many levels, all of which bear on `y`."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.normal(40, 10, rows).round(1),
            "income": rng.lognormal(10, 0.5, rows).round(2),
            "visits": rng.poisson(3, rows),
            "colour": rng.choice(["red", "green", "blue", "grey"], rows),
            "town": rng.choice([f"town{number}" for number in range(20)], rows),
        }
    )
    signal = (frame.age - 40) / 10 + 2 * (np.log(frame.income) - 10) + 1.5 * (frame.colour == "red")
    signal += frame.town.str[4:].astype(int) % 3 / 2 + rng.normal(0, 0.4, rows)
    frame.loc[rng.random(rows) < 0.08, "age"] = np.nan
    frame.loc[rng.random(rows) < 0.05, "colour"] = None
    if task == "regression":
        return frame.assign(y=(100 + 10 * signal).round(3))
    cuts, labels = ([0.8], ["no", "yes"]) if task == "binary" else ([0.2, 1.5], ["low", "mid", "top"])
    return frame.assign(y=np.array(labels)[np.searchsorted(cuts, signal)])


def quick(frame, target="y", **settings):
    """One trial of the first booster, unless the settings say otherwise."""
    return tabwright.fit(frame, target, **{"trials": 1, "cores": 1, **settings})
