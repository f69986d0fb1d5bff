"""How labels are compared with a reference. Reference label 0 and predicted label -1 are noise."""

import numpy as np
from sklearn.metrics import adjusted_rand_score, f1_score


def ari(reference: np.ndarray, labels: np.ndarray) -> float:
    """Reference noise is left out, and each point predicted as noise is a cluster of its own."""
    labels = np.where(labels < 0, -1 - np.arange(len(labels)), labels)
    return float(adjusted_rand_score(reference[reference != 0], labels[reference != 0]))


def noise_f1(reference: np.ndarray, labels: np.ndarray) -> float:
    return float(f1_score(reference == 0, labels < 0))


def cluster_count(reference: np.ndarray) -> int:
    return len(np.unique(reference[reference != 0]))
