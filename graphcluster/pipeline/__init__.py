"""The stages in order: `fit` goes from data to a hierarchy, and `cut` from there to labels."""

from graphcluster.pipeline.cutting import cut, find_outliers
from graphcluster.pipeline.fitting import fit, make_sites, make_space
from graphcluster.pipeline.model import Model
from graphcluster.pipeline.resolution import model_for

__all__ = ["Model", "cut", "find_outliers", "fit", "make_sites", "make_space", "model_for"]
