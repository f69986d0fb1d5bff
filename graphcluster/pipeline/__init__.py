"""The stages: `first_model` goes from data to a hierarchy, and `cut` from there to labels."""

from graphcluster.pipeline.fitting import Model, cut, find_outliers, make_sites
from graphcluster.pipeline.resolution import (
    first_model,
    make_space,
    model_for,
    prepare,
    scaling,
    suits,
)
from graphcluster.pipeline.steering import steer

__all__ = [
    "Model",
    "cut",
    "find_outliers",
    "first_model",
    "make_sites",
    "make_space",
    "model_for",
    "prepare",
    "scaling",
    "steer",
    "suits",
]
