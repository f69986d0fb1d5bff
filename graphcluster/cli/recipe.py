"""How a table became points. It is saved with the result, so that `predict` can repeat it."""

from dataclasses import dataclass

from graphcluster.files.tables.scaling import Scaling

METADATA_KEY = "table"


@dataclass(frozen=True)
class Recipe:
    columns: list[str]  # Those that were clustered.
    all_columns: list[str]
    named: bool
    id: str | None = None
    medians: list[float] | None = None
    offsets: list[float] | None = None
    divisors: list[float] | None = None

    @property
    def scaling(self) -> Scaling | None:
        return Scaling(self.offsets, self.divisors) if self.offsets and self.divisors else None
