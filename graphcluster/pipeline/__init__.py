"""The stages in order: `fit` goes from data to a hierarchy, and `cut` from there to labels."""

from graphcluster.pipeline.cutting import cut, find_outliers
from graphcluster.pipeline.fitting import Model, fit, make_sites
from graphcluster.pipeline.preparing import make_space, prepare, scaling, suits
from graphcluster.pipeline.resolution import first_model, model_for
from graphcluster.pipeline.steering import steer

__all__ = [
    "Model",
    "cut",
    "find_outliers",
    "first_model",
    "fit",
    "make_sites",
    "make_space",
    "model_for",
    "prepare",
    "scaling",
    "steer",
    "suits",
]
