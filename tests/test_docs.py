import re
from pathlib import Path

import pytest

from tools import operator_table

ROOT = Path(__file__).parent.parent


def test_the_operator_table_lists_the_registry():
    page = operator_table.PAGE.read_text("utf-8")
    # The lines after the table follow the installed onnx, not this project.
    listed = operator_table.table().partition("\n\n")[0]
    assert f"{operator_table.HEADING}{listed}\n\n" in page, "run python -m tools.operator_table"


@pytest.mark.parametrize("page", ["README.md", "docs/running-models.md", "docs/textures.md"])
def test_examples_run(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert examples
    for example in examples:
        exec(compile(example, page, "exec"), {})
