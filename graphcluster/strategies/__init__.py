"""Merge strategies. Subclass `Strategy`, or pass a function of `Pairs`, to add your own."""

from graphcluster.chameleon.hierarchy.cut import Cut
from graphcluster.chameleon.merging.pairs import Pairs
from graphcluster.strategies.base import Strategy
from graphcluster.strategies.chameleon import RIRC, Chameleon2, NearestPairs, Threshold
from graphcluster.strategies.cut_and_valley import CutAndValley
from graphcluster.strategies.structural import StructuralEquivalence

BY_NAME: dict[str, type[Strategy]] = {
    "auto": CutAndValley,
    "rirc": RIRC,
    "threshold": Threshold,
    "chameleon2": Chameleon2,
    "structural": StructuralEquivalence,
    "nearest-pairs": NearestPairs,
}

__all__ = [
    "BY_NAME",
    "RIRC",
    "Chameleon2",
    "Cut",
    "CutAndValley",
    "NearestPairs",
    "Pairs",
    "Strategy",
    "StructuralEquivalence",
    "Threshold",
]
