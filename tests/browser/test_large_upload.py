import pytest
from playwright.sync_api import expect

from helpers import World
from tests.browser.person import WAIT, open_cells

pytestmark = pytest.mark.long


def test_an_upload_over_jupyters_usual_limit_arrives(lab, tmp_path):
    World(60_000, 10).sample(1).to_csv(path := tmp_path / "large.csv", index=False)
    assert path.stat().st_size > 11 * 2**20
    open_cells(lab, "large.ipynb", "from helpers.report.form.form import AuditForm\nAuditForm()")
    form = next(lab.explorers())
    with lab.page.expect_file_chooser() as chooser:
        form.get_by_role("button", name="Upload a file").click()
    chooser.value.set_files(path)
    expect(form).to_contain_text("60,000 rows and 11 columns", timeout=WAIT)
