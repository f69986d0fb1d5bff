"""Each cluster in the user's terms: a short name, and what sets it apart."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.chameleon.sites.sites import NeighborSites
from graphcluster.data.inputs.labelled import as_row_counts
from graphcluster.data.inputs.source import NetworkSource, PointSource, TableSource
from graphcluster.data.inputs.space import on_unit_sphere
from graphcluster.data.tables.columns import LATITUDE, LONGITUDE, NUMBER, Column
from graphcluster.outputs.views.sites import (
    is_embedding,
    is_network,
    node_names,
    row_noun,
    typical_rows,
)
from graphcluster.outputs.views.traits import (
    Groups,
    ManyColumns,
    Share,
    Trait,
    ranked_traits,
    variable,
)
from graphcluster.pipeline import Model
from graphcluster.support.arrays import Floats, Ints, is_sparse, sample_rows
from graphcluster.support.phrases import one_line

if TYPE_CHECKING:
    from graphcluster.outputs.views.about import Facts, Side

MOST_ROWS = 200_000  # that profiles are worked out from
_SHOWN = 3  # traits, typical rows, and the parts of a name
_SHORT_NAME = 30  # letters; a longer name gains a trait only to differ from another cluster's
_EARTH_RADIUS = 6371.0  # km
_WITHIN = 0.9  # of a cluster's rows


class Profile(NamedTuple):
    typical: Ints  # rows, the most typical first
    traits: list[Trait]
    name: str
    description: str
    words: list[str]  # those that mark its texts, or its marker genes
    texts: list[str]  # those of the typical rows


class Profiler:
    """Describes any cut of a result. Given `about`, it uses the clustered data only `with_own`."""

    def __init__(self, result: Clustering, about: Side | None, with_own: bool = False) -> None:
        model, source, slots = result.model, result.source, result.labels + 1
        self._rows = rows = sample_rows(result.labels, MOST_ROWS)
        # A sample favours small clusters, which these weights undo.
        self._weights = np.bincount(slots)[slots[rows]] / np.bincount(slots[rows])[slots[rows]]
        if source.sample_weight is not None:
            self._weights *= as_row_counts(source.sample_weight)[rows]
        self._member_names = node_names(source)
        uses_own = isinstance(source, PointSource) and (with_own or about is None)
        self._is_embedding = uses_own and is_embedding(source)
        columns = _clustered_columns(model, rows) if uses_own and not self._is_embedding else []
        self._own = [variable(column, cells, self._weights) for column, cells in columns]
        self._places = _Places(columns, model)
        self._facts: Facts = [], None, []
        if about is not None or isinstance(source, NetworkSource):
            from graphcluster.outputs.views.about import facts_of  # it needs pandas

            self._facts = facts_of(about, source, rows, self._weights)

    def describe(self, cut: Clustering) -> list[Profile]:
        """A profile for each cluster number."""
        groups = Groups(cut.labels[self._rows], self._weights, len(cut.sizes))
        variables, marks, texts = self._facts
        own, others = ranked_traits(self._own, groups), ranked_traits(variables, groups)
        markers = list(marks.traits(groups, are_markers=True)) if marks else [[]] * groups.count
        defining = _defining_traits([a + b for a, b in zip(own, others, strict=True)])
        profiles = []
        for label, rows in enumerate(typical_rows(cut, self._rows, groups.members, _SHOWN)):
            words = [str(trait.column) for trait in markers[label]]
            genes = [] if texts else markers[label]
            traits = own[label][:_SHOWN] + others[label][:_SHOWN] + genes[:_SHOWN]
            place, name = self._places.describe(groups.members[label], own[label])
            if not own[label]:
                name = name or ", ".join(map(one_line, words[:_SHOWN]))
            name = name or ", ".join(trait.claim() for trait in defining[label])
            if not name and traits and not is_network(cut.model):  # true of a minority only
                name = f"{traits[0].claim()} ({traits[0].figures()[0]})"
            told = dict.fromkeys(defining[label] + traits)
            phrases = [t.phrase() for t in told if not place or t.column not in self._places.names]
            parts = place, "" if genes else ", ".join(words), ", ".join(phrases)
            examples = [texts[at] for at in np.searchsorted(self._rows, rows) if texts]
            description = "; ".join(filter(None, parts))
            profiles.append(Profile(rows, traits, name, description, words, examples))
        names = self._cluster_names(cut, profiles, defining)
        return [each._replace(name=name) for each, name in zip(profiles, names, strict=True)]

    def embedding_traits(self, cut: Clustering) -> list[list[Trait]]:
        """The columns of an embedding have figures too, though no description mentions them."""
        if not self._is_embedding:
            return [[]] * len(cut.sizes)
        groups = Groups(cut.labels[self._rows], self._weights, len(cut.sizes))
        points = cut.point_source.points[self._rows]
        columns = ManyColumns(points, cut.source.columns or range(points.shape[1]), self._weights)
        return [traits[:_SHOWN] for traits in columns.traits(groups)]

    def _cluster_names(
        self, cut: Clustering, profiles: list[Profile], defining: list[list[Trait]]
    ) -> list[str]:
        """The names in every summary, page and plot. Those that would be equal gain a detail."""
        if cut.n_clusters == 1 and not any(each.description for each in profiles):
            return [cut.names.get(c, f"all {row_noun(cut.model)}s") for c in range(len(profiles))]
        figures = [", ".join(trait.figures()[0] for trait in traits) for traits in defining]
        members = [self._by_member(cut.model, each.typical) for each in profiles]
        names = [each.name or member for each, member in zip(profiles, members, strict=True)]
        for details in figures, members:
            uses = Counter(names)
            names = [
                f"{name} ({detail})" if uses[name] > 1 and detail not in ("", name) else name
                for name, detail in zip(names, details, strict=True)
            ]
        return [cut.names.get(cluster, name) for cluster, name in enumerate(names)]

    def _by_member(self, model: Model, typical: Ints) -> str:
        if not len(typical):
            return ""
        name, noun = self._member_names[typical[0]], row_noun(model)
        member = one_line(name) if isinstance(name, str) else f"{noun} {one_line(name)}"
        return f"{'like' if isinstance(model.sites, NeighborSites) else 'around'} {member}"


def _defining_traits(ranked: list[list[Trait]]) -> list[list[Trait]]:
    """For each cluster, its strongest traits, less those that do not tell it from its rivals.

    A rival is a cluster with every trait that has been chosen, at least half as strongly.
    """
    ranked = [[t for t in traits if not isinstance(t, Share) or t.mean >= 0.5] for traits in ranked]
    holders: dict[tuple[object, bool], dict[int, float]] = defaultdict(dict)
    for label, traits in enumerate(ranked):
        for trait in traits:
            holders[trait.column, trait.shift > 0][label] = trait.shift
    found = []
    for traits in ranked:
        chosen: list[Trait] = []
        rivals: list[int] = []  # which include the cluster itself
        for trait in traits:
            shifts = holders[trait.column, trait.shift > 0]
            left = [c for c in rivals or shifts if shifts.get(c, 0) / trait.shift >= 0.5]
            is_brief = len(chosen) == len(left) == 1 and len(chosen[0].claim()) < _SHORT_NAME
            adds_detail = is_brief and trait.figures() != chosen[0].figures()
            if not chosen or len(left) < len(rivals) or adds_detail:
                chosen, rivals = [*chosen, trait], left
            if len(chosen) == _SHOWN:
                break
        found.append(chosen)
    return found


def _clustered_columns(model: Model, rows: Ints) -> list[tuple[Column, Floats]]:
    """Those that had an effect, with their cells in the user's units."""
    source, values = model.source, model.source.data[rows]
    cells = (values.toarray() if is_sparse(values) else values).T
    if isinstance(source, TableSource) and (preparation := (table := source.table).preparation):
        return [(table.used[p], cells[p]) for p in np.flatnonzero(preparation.weights)]
    in_degrees = model.options.metric == "haversine" and model.space and model.space.prescale != 1
    kinds = [LATITUDE, LONGITUDE] if in_degrees else [NUMBER] * len(cells)
    return list(zip(map(Column, source.columns or range(len(cells)), kinds), cells, strict=True))


class _Places:
    """The first latitude and longitude among the clustered columns, if there are any."""

    def __init__(self, columns: list[tuple[Column, Floats]], model: Model) -> None:
        kinds, space = [column.kind for column, _ in columns], model.space
        is_named = LATITUDE in kinds and LONGITUDE in kinds
        pair = columns[:2] if model.options.metric == "haversine" and len(columns) > 1 else []
        pair = [columns[kinds.index(kind)] for kind in (LATITUDE, LONGITUDE)] if is_named else pair
        self.names, self._are_all = [column.name for column, _ in pair], len(columns) == 2
        if pair:
            # A table in degrees has had its points turned into radians, but not its cells.
            table = isinstance(model.source, TableSource) and model.source.table.preparation
            in_radians = space and space.metric == "haversine" and space.prescale == 1
            unit = 1 if in_radians and (not table or table.scales.spreads[0] == 1) else np.pi / 180
            self._points = on_unit_sphere(np.array([cells for _, cells in pair], float).T * unit)
            self._whole_reach = _middle_and_reach(self._points)[1]

    def describe(self, rows: Ints, traits: list[Trait]) -> tuple[str, str]:
        """Where the rows lie, if that says something; and as a name, if it says the most."""
        if not self.names or np.isnan(self._points[rows]).any(axis=1).all():
            return "", ""
        (x, y, z), reach = _middle_and_reach(self._points[rows])
        if not self._are_all and 2 * reach >= self._whole_reach:
            return "", ""
        north, east = np.degrees((np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)))
        digits = int(np.clip(3 - np.log10(max(reach, 0.01)), 1, 4))
        sides = "SN"[int(north >= 0)], "WE"[int(east >= 0)]
        place = f"{abs(north):.{digits}f}°{sides[0]} {abs(east):.{digits}f}°{sides[1]}"
        distance = f"{reach:,.{int(reach < 10)}f} km" if reach >= 1 else f"{1000 * reach:.0f} m"
        says_most = not traits or traits[0].column in self.names
        return f"{place}, {_WITHIN:.0%} within {distance}", place * says_most


def _middle_and_reach(points: Floats) -> tuple[Floats, float]:
    points = points[~np.isnan(points).any(axis=1)]
    middle = points.sum(axis=0)
    chords = np.linalg.norm(points - middle / (np.linalg.norm(middle) or 1), axis=1)
    chord = np.quantile(chords, _WITHIN) if len(chords) else 0
    return middle, 2 * _EARTH_RADIUS * np.arcsin(min(chord / 2, 1))
