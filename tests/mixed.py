"""Tables with planted groups."""

import numpy as np
import pandas as pd


def customers(n_rows=900, seed=0, empty=0.0):
    """Three segments, in columns of every kind. Returns the table and each row's segment."""
    rng = np.random.default_rng(seed)
    segment = rng.choice(3, n_rows, p=[0.45, 0.35, 0.2])

    def mostly(values, share):
        return np.array(values)[
            np.where(rng.random(n_rows) < share, segment, rng.choice(3, n_rows))
        ]

    days = rng.normal(np.array([1200, 150, 650])[segment], 60).round()
    table = pd.DataFrame(
        {
            "age": rng.normal(np.array([26, 45, 67])[segment], 3).round(),
            "income": rng.lognormal(np.array([10, 12, 10.9])[segment], 0.15).round(),
            "visits": rng.poisson(np.array([12, 1, 4])[segment]),
            "plan": mostly(["basic", "business", "senior"], 0.85),
            "online": mostly([True, True, False], 0.9),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
            "newsletter": rng.random(n_rows) < 0.5,
            "colour": rng.choice(["red", "green", "blue", "black"], n_rows),
        }
    )
    if empty:
        table = table.astype({"online": object, "newsletter": object})
        table = table.mask(rng.random(table.shape) < empty)
    table.insert(0, "customer_id", rng.permutation(n_rows) + 5000)
    table["note"] = [f"Called on day {row} about order {row * 7}" for row in range(n_rows)]
    return table, segment


def answers(n_rows, n_columns, n_groups, agreement, seed=0):
    """Categories alone, each of which gives the group with this chance, and else any value."""
    rng = np.random.default_rng(seed)
    groups = rng.choice(n_groups, n_rows)
    noise = rng.choice(n_groups, (n_columns, n_rows))
    codes = np.where(rng.random(noise.shape) < agreement, groups, noise)
    names = ["shop", "brand", "device", "channel", "region", "topic", "season", "payment"]
    values = np.array(list("abcdefgh"))
    return pd.DataFrame(dict(zip(names, values[codes], strict=False))), groups


def topics():
    """Vectors, the texts that they stand for, and the topic of each."""
    rng, topic = np.random.default_rng(0), np.repeat([0, 1, 2], [80, 60, 40])
    own = [["card", "fee", "refund"], ["flight", "seat", "luggage"], ["pizza", "sauce", "oven"]]
    texts = [
        f"Please help with my {' and the '.join(rng.choice(own[t], 2, replace=False))}, {row}"
        for row, t in enumerate(topic)
    ]
    return rng.normal(rng.normal(size=(3, 48))[topic], 0.4), texts, topic
