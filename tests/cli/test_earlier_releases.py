"""Results that a released command saved predict exactly what that command predicted."""

import json
import shutil
from pathlib import Path

import pytest

EARLIER = Path(__file__).parent / "earlier"


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_predictions_are_as_they_were(run, version):
    cases = json.loads((EARLIER / f"predicted-{version}.json").read_text())
    assert len(cases) == 13
    for model, text, missing, output in cases:
        shutil.copy(EARLIER / model, model)
        Path("new.csv").write_text(text)
        assert run(f"predict {model} new.csv --missing {missing}").out == output, (model, text)
