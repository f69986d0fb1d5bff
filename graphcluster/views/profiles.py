"""Each cluster in the user's terms: a short name, and what sets it apart."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from graphcluster.inputs.labelled import as_row_counts
from graphcluster.sites.sites import NeighborSites
from graphcluster.support.arrays import Floats, Ints
from graphcluster.tables.columns import LATITUDE, LONGITUDE, Column
from graphcluster.views.places import describe_places
from graphcluster.views.sites import has_anonymous_columns, is_network, node_names, row_noun
from graphcluster.views.text import number, one_line
from graphcluster.views.traits import SHOWN, Share, Trait, array_traits, table_traits
from graphcluster.views.typical import typical_rows
from graphcluster.views.words import Words

if TYPE_CHECKING:
    import pandas as pd

    from graphcluster.pipeline import Model
    from graphcluster.views.about import Facts

MOST_ROWS = 200_000  # that profiles are worked out from
_MOST_NAMED_BY = 0.5  # the share of a community that must have an attribute to be named by it


class Profile(NamedTuple):
    name: str
    description: str  # all of the below, in words
    typical: Ints  # rows, the most typical first
    traits: list[Trait]
    words: list[str]
    texts: list[str]  # those of the typical rows


class Profiler:
    """Describes any labelling of a model's `rows`.

    Given a side table `about` them, it uses that, and the clustered data only `with_own`.
    """

    def __init__(
        self, model: Model, rows: Ints, about: pd.DataFrame | None = None, with_own: bool = False
    ) -> None:
        self._model, self._source, self._rows = model, model.source, rows
        self._about, self._with_own = about, with_own or about is None
        weights = self._source.sample_weight
        self._weights = np.ones(len(rows)) if weights is None else as_row_counts(weights)[rows]

    def describe(self, labels: Ints, site_labels: Ints, n_labels: int) -> list[Profile]:
        """`labels` are those of all the rows."""
        model, labels = self._model, labels[self._rows]
        typical = typical_rows(
            model.sites, self._source.points, self._rows, labels, site_labels, SHOWN
        )
        typical += [self._rows[:0]] * (n_labels - len(typical))
        nothing: list[Any] = [[] for _ in range(n_labels)]
        own = self._own_traits(labels, n_labels) if self._with_own else nothing
        others, words, places = nothing, nothing, [("", "")] * n_labels
        if (facts := self._facts) is not None:
            others = table_traits(facts.columns, facts.cells, labels, self._weights, n_labels)
            words = self._words.telling(labels, n_labels) if self._words else nothing
        if self._with_own and self._degrees is not None:
            places = describe_places(self._degrees, labels, n_labels)
        found = list(map(self._profile, typical, own, others, words, places))
        return self._with_distinct_names(found)

    def _profile(
        self,
        typical: Ints,
        own: list[Trait],
        others: list[Trait],
        words: list[str],
        place: tuple[str, str],
    ) -> Profile:
        told = [] if self._is_anonymous else own
        told = [
            trait for trait in told if not place[0] or trait.column not in self._place_names
        ] + others
        parts = [
            ", ".join(filter(None, place)),
            ", ".join(words),
            ", ".join(map(self._phrase, told)),
        ]
        naming = told
        if is_network(self._model):
            naming = [t for t in told if isinstance(t, Share) and t.mean >= _MOST_NAMED_BY]
        name = place[0] or ", ".join(words[:SHOWN]) or ", ".join(map(self._brief, naming[:2]))
        texts = []
        if self._facts is not None and self._facts.texts is not None:
            texts = [self._facts.texts[at] for at in np.searchsorted(self._rows, typical)]
        description = "; ".join(filter(None, parts))
        return Profile(
            name or self._by_member(typical), description, typical, own + others, words, texts
        )

    def _with_distinct_names(self, profiles: list[Profile]) -> list[Profile]:
        if sum(len(each.typical) > 0 for each in profiles) == 1 and not profiles[0].description:
            return [each._replace(name=f"all {row_noun(self._model)}s") for each in profiles]
        uses = Counter(each.name for each in profiles)
        return [
            each._replace(name=f"{each.name} ({member})")
            if uses[each.name] > 1 and (member := self._by_member(each.typical)) != each.name
            else each
            for each in profiles
        ]

    def _by_member(self, typical: Ints) -> str:
        if not len(typical):
            return ""
        name, noun = self._names[typical[0]], row_noun(self._model)
        member = one_line(name) if isinstance(name, str) else f"{noun} {one_line(name)}"
        return f"{'like' if isinstance(self._model.sites, NeighborSites) else 'around'} {member}"

    def _phrase(self, trait: Trait) -> str:
        if isinstance(trait, Share):
            return f"{self._brief(trait)} ({trait.mean:.0%})"
        value = trait.mean if isinstance(trait.mean, str) else number(trait.mean, 4)
        return f"{self._brief(trait)} ({value})"

    def _brief(self, trait: Trait) -> str:
        if isinstance(trait, Share):
            return one_line(trait.column, 64)
        sides = ("early", "late") if isinstance(trait.mean, str) else ("low", "high")
        name = one_line(trait.column) if isinstance(trait.column, str) else f"column {trait.column}"
        return f"{sides[trait.shift > 0]} {name}"

    def _own_traits(self, labels: Ints, n_labels: int) -> list[list[Trait]]:
        source, rows = self._source, self._rows
        if source.points is None:
            return [[] for _ in range(n_labels)]
        if source.table is None and self._degrees is not None and not self._is_radians:
            columns = list(map(Column, self._place_names, (LATITUDE, LONGITUDE)))  # longitudes wrap
            return table_traits(columns, list(self._degrees.T), labels, self._weights, n_labels)
        if (table := source.table) is None or self._is_anonymous:
            return array_traits(self._points, source.columns, labels, self._weights, n_labels)
        assert table.preparation is not None
        counted = np.flatnonzero(table.preparation.weights).tolist()
        cells = [table.cells[rows, position] for position in counted]
        return table_traits(
            [table.used[p] for p in counted], cells, labels, self._weights, n_labels
        )

    @cached_property
    def _points(self) -> Any:
        points = self._source.points
        return points if len(self._rows) == points.shape[0] else points[self._rows]

    @cached_property
    def _is_anonymous(self) -> bool:
        return has_anonymous_columns(self._source)

    @cached_property
    def _facts(self) -> Facts | None:
        source, frame = self._source, self._about
        if frame is None and source.network is None:
            return None
        from graphcluster.views.about import facts_of, node_table

        if frame is not None:
            return facts_of(frame, self._rows)
        ids = [source.ids[row] for row in self._rows.tolist()]
        return facts_of(node_table(source.network, ids), np.arange(len(ids)))

    @cached_property
    def _words(self) -> Words | None:
        return Words(self._facts.texts) if self._facts and self._facts.texts else None

    @cached_property
    def _names(self) -> Sequence[Any]:
        return node_names(self._source)

    @cached_property
    def _place_columns(self) -> list[int]:
        """The positions of a latitude and a longitude among the clustered values."""
        kinds = [column.kind for column in self._source.table.used] if self._source.table else []
        if LATITUDE in kinds and LONGITUDE in kinds:
            return [kinds.index(LATITUDE), kinds.index(LONGITUDE)]
        return [0, 1] if self._model.options.metric == "haversine" else []

    @property
    def _place_names(self) -> list[Any]:
        return [(self._source.columns or (0, 1))[position] for position in self._place_columns]

    @property
    def _is_radians(self) -> bool:
        """A table in degrees has had its points turned into radians, but not its cells."""
        source, space = self._source, self._model.space
        is_on_globe = space is not None and space.metric == "haversine" and space.prescale == 1
        preparation = source.table and source.table.preparation
        return is_on_globe and (not preparation or preparation.scales.spreads[0] == 1)

    @cached_property
    def _degrees(self) -> Floats | None:
        if not self._place_columns or self._source.points is None:
            return None
        values = self._source.values[self._rows][:, self._place_columns].astype(float)
        return np.degrees(values) if self._is_radians else values
