import re
import shutil
from pathlib import Path

import pytest

from tools import api_reference, operator_table

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WITH_EXAMPLES = [page.relative_to(ROOT).as_posix() for page in PAGES if "```python" in page.read_text("utf-8")]


def test_the_operator_table_lists_the_registry():
    page = operator_table.PAGE.read_text("utf-8")
    # The lines after the table follow the installed onnx, not this project.
    listed = operator_table.table().partition("\n\n")[0]
    assert f"{operator_table.HEADING}{listed}\n\n" in page, "run python -m tools.operator_table"


@pytest.mark.parametrize("page", WITH_EXAMPLES)
def test_examples_run(page, monkeypatch, tmp_path):
    for folder in ("scenes", "docs/images"):  # Examples read these, and may write files.
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert examples
    for example in examples:
        exec(compile(example, page, "exec"), {})


@pytest.mark.parametrize("package", api_reference.PACKAGES)
def test_the_api_reference_is_up_to_date(package):
    written = api_reference.page_path(package).read_text("utf-8")
    assert written == api_reference.page(package), "run python -m tools.api_reference"


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    prose = {page: re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL) for page in PAGES}
    linked = {page: re.findall(r"\]\((?!https?:|#)([^)#]+)", prose[page]) for page in PAGES}
    assert [link for page in PAGES for link in linked[page] if not (page.parent / link).exists()] == []
    assert set(PAGES[1:]) - {ROOT / link for link in linked[PAGES[0]]} == set()
