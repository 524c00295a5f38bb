"""The shape that docs/adding-a-lesson.md promises."""

import nbformat
import pytest

from helpers.editions import lessons


@pytest.fixture(params=lessons(), ids=lambda path: path.stem)
def cells(request):
    return nbformat.read(request.param, as_version=4).cells


def test_a_lesson_has_all_its_parts(cells):
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    parts = ["**Afterwards you can**", "**Time:**", "**Predict.**", "**Try this.**"]
    parts += ["## What to remember", "## Exercises", "## References"]
    assert [part for part in parts if part not in prose] == []
    code = [cell for cell in cells if cell.cell_type == "code"]
    assert sum("solution" in cell.metadata.get("tags", []) for cell in code) >= 3
    assert all(cell.execution_count for cell in code)  # nbval compares no other cell


def test_no_slide_shows_a_prediction_with_what_follows_it(cells):
    asked = False
    for cell in cells:
        kind = cell.metadata.get("slideshow", {}).get("slide_type")
        if kind != "skip":
            assert kind or not asked, cell.source
            asked = "**Predict.**" in cell.source
