"""The methods for mixed tables. graphcluster takes the DataFrame, and its peers an encoding."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from benchmarks.methods import OURS, POINT_METHODS, STRATEGIES, Method


def encoded(table: Any) -> np.ndarray:
    """As most tutorials have it: medians in empty cells, z-scores, and one-hot categories."""
    import pandas as pd

    numbers = table.select_dtypes("number")
    numbers = numbers.fillna(numbers.median())
    parts = [((numbers - numbers.mean()) / numbers.std()).fillna(0)]
    if len(others := table.columns.difference(numbers.columns)):
        parts.append(pd.get_dummies(table[others].astype(str)))
    return pd.concat(parts, axis=1).to_numpy(float)


def _kmeans_by_silhouette(points: np.ndarray, k: None) -> np.ndarray:
    from sklearn.metrics import silhouette_score

    tried = [POINT_METHODS["k-means"].fit(points, count) for count in range(2, 16)]
    return max(tried, key=partial(silhouette_score, points, sample_size=3000, random_state=0))


def _on_encoding(method: Method) -> Method:
    return replace(method, fit=lambda table, k, **options: method.fit(encoded(table), k, **options))


TABLE_METHODS = {
    name: method if name in (OURS, *STRATEGIES) else _on_encoding(method)
    for name, method in (
        POINT_METHODS | {"k-means by silhouette": Method(_kmeans_by_silhouette, False, True)}
    ).items()
}
