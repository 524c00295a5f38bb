import re

import pytest
from playwright.sync_api import expect

from tests.browser.person import WAIT, open_cells, run_all, type_into

pytestmark = pytest.mark.long

LESSON = "01_p_values_under_the_null.ipynb"


def test_a_slider_moved_by_keyboard_changes_the_picture(lab):
    lab.open(LESSON)
    lab.run_all()
    explorer = next(lab.explorers())
    picture = explorer.locator("img.widget-image")
    first = lab.pixels(picture)
    lab.nudge(explorer)
    assert lab.pixels(picture) != first


def test_an_unrun_lesson_shows_its_pictures_and_no_widget_error(lab):
    lab.open(LESSON)
    seen = []
    for cell in lab.cells(showing="image/png"):
        picture = cell.locator(".jp-RenderedImage img").first
        expect(picture).to_be_visible()
        expect(picture).not_to_have_js_property("naturalWidth", 0)
        seen.append(cell.inner_text())
    assert any("PValues(" in text for text in seen), "The explorer has no stored picture."
    assert "model not found" not in lab.page.locator(".jp-Notebook").text_content()


def open_explorer(lab, module, name, **screen):
    open_cells(
        lab,
        "one.ipynb",
        f"from helpers.views.lessons.{module} import {name}\n{name}()",
        "",
        **screen,
    )
    return lab.page.locator(".stepwise-explorer")


def test_a_slider_has_a_name_and_a_value_that_typing_cannot_falsify(lab):
    explorer = open_explorer(lab, "backward", "FalseFindings")
    handle = explorer.get_by_role("slider", name="Correlation, ρ")
    readout = explorer.locator(".widget-readout").nth(2)
    readout.click(force=True)
    lab.page.keyboard.type("0.9")
    expect(readout).to_have_text("0")
    handle.press("ArrowRight")
    expect(handle).to_have_attribute("aria-valuetext", "0.1")
    expect(
        explorer.get_by_role("img", name=re.compile("At least one false finding"))
    ).to_be_visible()


def test_a_move_draws_a_few_studies_then_all_and_ends_sharp(lab):
    explorer = open_explorer(lab, "prediction", "Contest", scale=2)
    picture, handle = explorer.locator("img"), explorer.get_by_role("slider", name="Sample size")
    first = lab.pixels(picture)
    expect(explorer.get_by_role("button")).to_have_text(["New data", "Reset"])
    handle.press("ArrowRight")
    expect(explorer).to_contain_text(re.compile(r"\d+ of 30 so far"))
    handle.press("ArrowLeft")  # before it has finished
    expect(explorer.locator(".stepwise-text", has_text=re.compile("^30 studies"))).to_be_visible()
    expect(picture).to_have_js_property("naturalWidth", 1800)
    assert picture.bounding_box()["width"] <= 900
    assert lab.pixels(picture) == first


def test_the_old_picture_fades_while_the_kernel_cannot_answer(lab):
    explorer = open_explorer(lab, "null", "PValues")
    picture = explorer.locator("img")
    # This holds the interpreter's lock, so no thread of the kernel can answer.
    type_into(
        lab, lab.page.locator(".jp-CodeCell").last, "import ctypes; ctypes.PyDLL(None).sleep(5)"
    )
    expect(lab.page.locator(".jp-InputPrompt", has_text="*")).to_have_count(1)
    lab.page.wait_for_timeout(500)
    explorer.get_by_role("slider", name="Correlation of x and y").press("ArrowRight")
    expect(picture).to_have_css("opacity", "0.15")
    expect(explorer).not_to_contain_text("Theory gives 5.0%")
    expect(picture).to_have_css("opacity", "1")


def test_an_interrupt_leaves_no_picture_of_other_settings(lab):
    explorer = open_explorer(lab, "gong", "Stability")
    explorer.get_by_role("slider", name="Patients drawn").press("ArrowLeft")
    lab.menu("Kernel", "Interrupt Kernel")
    expect(explorer).to_contain_text(re.compile("Interrupted|500 resamples"))
    expect(explorer).to_have_attribute("data-stale", "false")
    expect(explorer).not_to_contain_text("The mean model has 6.7")


def test_a_saved_lesson_reopens_with_pictures_after_a_restart(lab):
    name = "learner/00_start_here.ipynb"
    original = (lab.folder / name).read_bytes()
    lab.open(name)
    run_all(lab)
    lab.page.get_by_role("button", name="cells hidden").click()
    lab.page.keyboard.press("Control+s")
    expect(lab.page.locator("#jp-main-statusbar")).to_contain_text("Saving completed")
    assert "widget-view" not in (lab.folder / name).read_text("utf-8")
    lab.close()
    lab.server.stop()
    lab.server.start()
    lab.open(name)
    cell = lab.page.locator(".jp-CodeCell", has_text="TwentyTeams()")
    cell.scroll_into_view_if_needed()
    expect(cell.locator(".jp-RenderedImage img")).to_have_js_property("naturalWidth", 1800)
    expect(lab.page.locator(".jp-Notebook")).not_to_contain_text("model not found")
    (lab.folder / name).write_bytes(original)


def test_a_lecturers_own_explorer_works_and_shows_their_traceback(lab):
    source = """from helpers import explore

def bars(axes, top):
    axes.bar(["a"], [1 / (2 - top)])
    return f"Top is {top}."

explore(bars, top=[0, 1, 2])"""
    open_cells(lab, "own.ipynb", source)
    explorer = lab.page.locator(".stepwise-explorer")
    lab.nudge(explorer)
    expect(explorer).to_contain_text("Top is 1.")
    explorer.get_by_role("slider", name="top").press("ArrowRight")
    expect(explorer).to_contain_text(
        re.compile(r"1 / \(2 - top\).*ZeroDivisionError", re.S), timeout=WAIT
    )
    expect(explorer.locator("img")).to_be_hidden()
