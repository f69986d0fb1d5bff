"""`graphcluster predict`: label new rows with a saved result."""

from argparse import Namespace

import numpy as np

import graphcluster
from graphcluster.cli import outputs, rows
from graphcluster.cli.messages import naming
from graphcluster.cli.recipe import is_scaled, saved_recipe
from graphcluster.cli.report import Report
from graphcluster.readers.tables.features import read_features


def run(arguments: Namespace) -> None:
    is_folder = rows.is_folder(arguments)
    outputs.check_outputs(arguments, with_csv=not is_folder)
    model = graphcluster.load(arguments.model)
    with naming(arguments.model):
        recipe = saved_recipe(model)
    if is_folder:
        from graphcluster.cli.folder import predict_folder

        predict_folder(arguments, model, recipe)
        return
    with naming(arguments.file):
        table = rows.read_input(arguments)
        roles = recipe.roles_in(table, arguments.id, model)
        features = read_features(table, roles, arguments.missing)
        labels, strengths = np.empty(0, np.int64), np.empty(0) if arguments.details else None
        if features.kept.any():
            names = model.source.columns if model.source.table else None
            new_rows = recipe.new_rows(features.frame, names, arguments.missing)
            labels = model.predict(new_rows)
            strengths = model.predict_strengths(new_rows) if arguments.details else None
    notes, facts = rows.describe(table, roles, features, [])
    report = Report(
        labels,
        notes,
        None,
        features.kept,
        facts | {"scaled": is_scaled(model)},
        strengths=strengths,
    )
    outputs.deliver(
        arguments, rows.carried_columns(table, roles, arguments.all_columns), report, {}
    )
