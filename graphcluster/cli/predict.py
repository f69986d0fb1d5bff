"""`graphcluster predict`: label new rows with a saved result."""

from argparse import Namespace

import graphcluster
from graphcluster.cli import columns, outputs, rows
from graphcluster.cli.messages import naming
from graphcluster.cli.recipe import saved_recipe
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
        roles = recipe.roles_in(table, arguments.id)
        features = read_features(table, roles.features, arguments.missing, recipe.medians)
    labels = model.predict(features.values)

    notes, facts = rows.describe(table, roles, features)
    scaling = columns.saved_scaling(model)
    report = Report(labels, [*notes, scaling.note], None, features.kept, facts | scaling.facts)
    outputs.deliver(
        arguments, rows.carried_columns(table, roles, arguments.all_columns), report, {}
    )
