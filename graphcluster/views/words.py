"""The words that tell the texts of one cluster from the others."""

from collections.abc import Sequence

import numpy as np

from graphcluster.support.arrays import Ints

_SHOWN = 5
_LEAST_SHARE = 0.05  # of a cluster's texts
_BY_CHANCE = 4  # a G statistic; a word under it may be there by luck


class Words:
    def __init__(self, texts: Sequence[str]) -> None:
        from scipy.sparse import csr_array
        from sklearn.feature_extraction.text import CountVectorizer

        counter = CountVectorizer(binary=True, stop_words="english", token_pattern=r"\b[^\W\d_]\w+")
        try:
            self._holds = csr_array(counter.fit_transform(texts), dtype=float)
            self._words = counter.get_feature_names_out()
        except ValueError:  # there is no word at all
            self._holds, self._words = csr_array((len(texts), 0)), np.empty(0, str)

    def telling(self, labels: Ints, n_labels: int) -> list[list[str]]:
        """For each label, the words with most evidence of being commoner in its texts."""
        from scipy.sparse import csr_array

        rows = np.flatnonzero(labels >= 0)
        inside = csr_array((np.ones(len(rows)), (labels[rows], rows)), (n_labels, len(labels)))
        counts, overall = inside @ self._holds, self._holds.sum(axis=0) / len(labels)
        found = []
        for label, size in enumerate(np.bincount(labels[rows], minlength=n_labels).tolist()):
            span = slice(*counts.indptr[label : label + 2])
            words, own = counts.indices[span], counts.data[span]
            expected = size * overall[words]
            evidence = 2 * (own * np.log(own / expected) - own + expected) * (own > expected)
            # A small cluster cannot show more than that a word is its own.
            is_own = own == overall[words] * len(labels)
            is_clear = (evidence > _BY_CHANCE) | (is_own & (2 * own >= size) & (own > expected))
            order = np.lexsort((words, -evidence.round(9)))
            order = order[(is_clear & (own >= _LEAST_SHARE * size))[order]]
            found.append(self._words[words[order[:_SHOWN]]].tolist())
        return found
