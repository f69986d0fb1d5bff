"""From a table of mixed columns to coordinates. docs/tables.md explains each step.

`kinds` says what each column is, `cells` codes the table as one matrix of floats, and
`preparation` learns from a `sample` how to turn that matrix into points.
"""
