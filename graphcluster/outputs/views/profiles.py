"""Each cluster in the user's terms: a short name, and what sets it apart."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from graphcluster.analysis.clustering import Clustering
from graphcluster.chameleon.sites.sites import NeighborSites, PointSites
from graphcluster.data.inputs.arrays import as_row_counts
from graphcluster.data.inputs.source import NetworkSource, PointSource, TableSource
from graphcluster.data.inputs.space import on_unit_sphere
from graphcluster.data.tables.columns import LATITUDE, LONGITUDE, NUMBER, Column
from graphcluster.outputs.views.rows import is_embedding, is_network, node_names, row_noun
from graphcluster.outputs.views.traits import Groups, ManyColumns, Share, Trait, variable
from graphcluster.pipeline import Model
from graphcluster.support.arrays import Floats, Ints, is_sparse, sample_rows
from graphcluster.support.text import one_line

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
    """Describes any cut of a result: by the clustered data, by `about`, or `with_own` by both."""

    def __init__(self, result: Clustering, about: Side | None, with_own: bool = False) -> None:
        model, source, slots = result.model, result.source, result.labels + 1
        self._rows = rows = sample_rows(result.labels, MOST_ROWS)
        # A sample favours small clusters, which these weights undo.
        self._weights = np.bincount(slots)[slots[rows]] / np.bincount(slots[rows])[slots[rows]]
        if source.sample_weight is not None:
            self._weights *= as_row_counts(source.sample_weight)[rows]
        self._model, self.member_names = model, node_names(source)
        uses_own = isinstance(source, PointSource) and (with_own or about is None)
        self._is_embedding = uses_own and is_embedding(source)
        columns = _clustered_columns(model, rows) if uses_own and not self._is_embedding else []
        self._own = [variable(column, cells, self._weights) for column, cells in columns]
        self._places = _Places(columns, model)
        self._facts: Facts = [], None, []
        if about is not None or isinstance(source, NetworkSource):
            from graphcluster.outputs.views.about import facts_of  # it needs pandas

            self._facts = facts_of(about, source, rows, self._weights)

    def describe(self, cut: Clustering, with_embedding: bool = False) -> list[Profile]:
        """A profile for each cluster. `with_embedding` adds an embedding's columns as traits."""
        groups = Groups(cut.labels[self._rows], self._weights, len(cut.sizes))
        variables, marks, texts = self._facts
        own, others = groups.ranked_traits(self._own), groups.ranked_traits(variables)
        markers = list(marks.traits(groups, are_markers=True)) if marks else [[]] * groups.count
        defining = _defining_traits([a + b for a, b in zip(own, others, strict=True)])
        unnamed: list[list[Trait]] = [[]] * groups.count
        if with_embedding and self._is_embedding:
            points = cut.point_source.points[self._rows]
            titles = cut.source.columns or range(points.shape[1])
            unnamed = list(ManyColumns(points, titles, self._weights).traits(groups))
        profiles = []
        for label, rows in enumerate(_typical_rows(cut, [self._rows[g] for g in groups.members])):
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
            traits = unnamed[label][:_SHOWN] + traits
            profiles.append(Profile(rows, traits, name, description, words, examples))
        names = self._distinct_names(cut.n_clusters, profiles, defining)
        return [each._replace(name=cut.names.get(c, names[c])) for c, each in enumerate(profiles)]

    def _distinct_names(self, count: int, profiles: list[Profile], defining: Any) -> list[str]:
        """Names that would be equal gain their figures, and then a typical member."""
        if count == 1 and not any(each.description for each in profiles):
            return [f"all {row_noun(self._model)}s"] * len(profiles)
        figures = [", ".join(trait.figures()[0] for trait in traits) for traits in defining]
        members = [self._by_member(p.typical[0]) if len(p.typical) else "" for p in profiles]
        names = [each.name or member for each, member in zip(profiles, members, strict=True)]
        for details in figures, members:
            uses = Counter(names)
            names = [
                f"{name} ({detail})" if uses[name] > 1 and detail not in ("", name) else name
                for name, detail in zip(names, details, strict=True)
            ]
        return names

    def _by_member(self, row: int) -> str:
        name, noun = self.member_names[row], row_noun(self._model)
        member = one_line(name) if isinstance(name, str) else f"{noun} {one_line(name)}"
        return f"{'like' if isinstance(self._model.sites, NeighborSites) else 'around'} {member}"


def _typical_rows(result: Clustering, groups: list[Ints]) -> list[Ints]:
    """In each group of rows: those nearest its mean, or its best connected nodes."""
    sites, found = result.model.sites, []
    spacing = sites.spacing if isinstance(sites, NeighborSites) else None
    by_site = -sites.graph.weight_inside(result.site_labels) if spacing is None else spacing
    for own in groups:
        remoteness = by_site[sites.of_row[own]]
        if isinstance(sites, PointSites) and len(own):
            points = sites.space.embed(result.source.located[own])
            mean = np.asarray(points.sum(axis=0)) / len(own)
            if is_sparse(points):  # the squared distance less a constant
                remoteness = points.power(2).sum(axis=1) - 2 * (points @ mean)
            else:
                points -= mean
                remoteness = np.einsum("ij,ij->i", points, points)
        # Only the nearest are sorted. Ties go by site, so that the rows' order does not matter.
        limit = np.partition(remoteness, _SHOWN)[_SHOWN] if len(own) > _SHOWN else np.inf
        near = remoteness <= limit
        found.append(own[near][np.lexsort((sites.of_row[own[near]], remoteness[near]))[:_SHOWN]])
    return found


def _defining_traits(ranked: list[list[Trait]]) -> list[list[Trait]]:
    """The traits that name each cluster: its strongest, and then those that rule out a rival.

    A rival is a cluster that shows all the traits chosen so far, at least half as strongly.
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
    """The columns that affected the clusters, with their cells in the user's units."""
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
        """Where the rows lie, if close together; and a name, if no other trait is stronger."""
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
