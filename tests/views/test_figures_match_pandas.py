"""Every figure in the summary of a random table, worked out again in the plainest way."""

import re

import numpy as np
import pandas as pd
import pytest

import graphcluster as gc

PHRASE = re.compile(r"(?:(\w+) = (\w+)|(\w+) (\w+)) \((\S+) vs (\S+) overall\)")


def random_table(rng):
    n_rows, n_groups = rng.integers(150, 500), rng.integers(2, 6)
    group = rng.integers(n_groups, size=n_rows)

    def centres():
        return rng.normal(0, 4, n_groups)[group]

    table = pd.DataFrame(
        {
            "size": rng.normal(centres()) * 10.0 ** rng.integers(-4, 7),
            "price": np.exp(rng.normal(centres()) / 4 + 5),
            "visits": rng.poisson(2 + abs(centres())),
            "flag": (rng.normal(centres()) > 0).astype(float),
            "plan": np.array(list("abcdef"))[group + (rng.random(n_rows) < 0.2)],
            "joined": pd.Timestamp("2020") + pd.to_timedelta(rng.normal(centres()) * 90 // 1, "D"),
        }
    )
    emptiness = rng.choice([0, 0, 0.1, 0.4, 0.95], table.shape[1]) * [0, 1, 1, 1, 1, 1]
    return table.mask(rng.random(table.shape) < emptiness), int(n_groups)


def figures(cells, level, rows):
    """The cluster's figure, the overall one, and the shift."""
    if level is not None:
        cells = cells == (float(level) if level.isdigit() else level)
        spread = max(cells.var(ddof=0), 0.05) ** 0.5
    else:
        assert cells[rows].notna().mean() >= 0.5
        spread = cells.std()
    own, overall = cells[rows].mean(), cells.mean()
    shift = (own - overall) / spread
    if isinstance(own, pd.Timestamp):
        own, overall = str(own.date()), str(overall.date())
    return own, overall, shift


def rounds_to(value, text):
    if isinstance(value, str):
        return value == text
    digits, _, exponent = text.rstrip("%").partition("e")
    step = 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))
    return abs(value * (100 if "%" in text else 1) - float(text.rstrip("%"))) <= 0.5001 * step


@pytest.mark.parametrize("seed", range(20))
def test_sizes_means_and_shares(seed):
    rng = np.random.default_rng(seed)
    table, n_groups = random_table(rng)
    weights = rng.integers(1, 4, len(table)) if seed % 4 == 1 else np.ones(len(table), int)
    is_side = seed % 4 == 2
    data = table[["size"]] if is_side else table
    result = gc.cluster(data, n_groups, noise=seed % 4 == 3, sample_weight=weights)
    summary = result.summary(about=table.sample(frac=1, random_state=0) if is_side else None)
    repeated, labels = table.loc[table.index.repeat(weights)], result.labels.repeat(weights)

    assert summary.n_noise == (result.labels < 0).sum()
    assert any(cluster.traits for cluster in summary)
    for cluster in summary:
        is_member, rows = result.labels == cluster.cluster, labels == cluster.cluster
        line = str(summary).splitlines()[2 + cluster.cluster].split()
        assert line[1:3] == [str(is_member.sum()), f"{is_member.mean():.1%}"]
        assert is_member[cluster.typical].all()
        for trait in cluster.traits:
            name, _, level = trait.column.partition(" = ")
            assert trait[1:] == pytest.approx(figures(repeated[name], level or None, rows))
        phrases = list(PHRASE.finditer(cluster.description))
        assert ", ".join(phrase[0] for phrase in phrases) == cluster.description
        for category, level, side, name, *texts in (phrase.groups() for phrase in phrases):
            *values, shift = figures(repeated[category or name], level, rows)
            assert all(map(rounds_to, values, texts)), (values, texts)
            assert (shift < 0) == (side in ("low", "early"))


@pytest.mark.parametrize("seed", range(5))
def test_the_columns_that_decided(seed):
    table, n_groups = random_table(np.random.default_rng(seed))
    table = table[["size", "price", "visits"]].fillna(3.5)
    result = gc.cluster(table, n_groups, standardize=True)
    between = table.groupby(result.labels).transform("mean").var() / table.var()
    expected = between / between.sum()
    assert result.columns["importance"].tolist() == pytest.approx(expected.tolist())
    assert f"decided by: {expected.idxmax()} ({expected.max():.0%})" in result.summary().brief()
