"""The deck, given as a lecturer gives it: by clicks, arrows and a clicker."""

import pytest
from playwright.sync_api import expect

from tests.browser.person import press, run_all, until_idle
from tools.lab import NOTEBOOKS

pytestmark = pytest.mark.long

# With every answer unfolded: how many pixels are off the screen, or hidden behind a scroll bar?
HIDDEN = """cells => {
    const frame = cells[0].closest(".jp-WindowedPanel-outer");
    const scrollers = ".cm-scroller, .jp-OutputArea-output, .jp-MarkdownOutput";
    const beside = cells.flatMap(cell => [...cell.querySelectorAll(scrollers)])
        .map(part => part.scrollWidth - part.clientWidth);
    return [frame.scrollHeight - frame.clientHeight, Math.max(0, ...beside)];
}"""
SMALLEST_TYPE = """cells => {
    const parts = "td, th, button.widget-button, select, .widget-label, .widget-readout, "
        + ".stepwise-text, .jp-OutputArea pre";
    const shown = what => cells.flatMap(cell => [...cell.querySelectorAll(what)])
        .filter(each => each.offsetWidth);
    const text = shown(parts).map(each => parseFloat(getComputedStyle(each).fontSize));
    // A figure's 12 points are 33 pixels of its file.
    const scale = img => Math.min(img.width / img.naturalWidth, img.height / img.naturalHeight);
    return Math.round(Math.min(99, ...text, ...shown("img").map(img => 100 / 3 * scale(img))));
}"""


@pytest.mark.parametrize("lesson", sorted(path.name for path in NOTEBOOKS.glob("*.ipynb")))
def test_every_slide_fits_the_screen_and_its_slider_works(lab, lesson):
    lab.open(lesson if lesson == "talk.ipynb" else f"learner/{lesson}")
    run_all(lab)
    faults, moved = [], 0
    for number, cells in enumerate(lab.slides("PageDown"), 1):
        if number == 1:
            expect(cells.locator("h1")).to_be_in_viewport()
        if cells.locator("details:not([open])").count():
            lab.page.keyboard.press("Enter")
        expect(cells.locator("details:not([open])")).to_have_count(0)
        lab.settle()
        (tall, wide), size = cells.evaluate_all(HIDDEN), cells.evaluate_all(SMALLEST_TYPE)
        if max(tall, wide) > 2 or size < 20:
            opening = " ".join(cells.first.inner_text().split())[:50]
            faults.append(
                f"slide {number} ({opening}): {tall} too tall, {wide} wide; {size} px type"
            )
        for explorer in cells.locator(".stepwise-explorer").all():
            lab.nudge(explorer)
            expect(explorer).to_be_in_viewport()
            moved += 1
    assert not faults, "\n".join(faults)
    # The audit has a form to fill in, and no slider.
    assert moved or lesson == "09_audit_your_own_data.ipynb", "No slide has a slider."


def test_each_key_goes_one_slide_even_after_a_slider_was_dragged(lab):
    lab.open("learner/01_p_values_under_the_null.ipynb")
    run_all(lab)
    page, n_cells = lab.page, lab.page.locator(".jp-Cell").count()
    deck = page.locator(".stepwise-deck")
    for cells in lab.slides():
        for link in cells.locator("a[href*='.ipynb']").all():
            link.click(force=True)  # a link to a lesson must not cover the deck
        if cells.locator(".stepwise-explorer").count():
            break
    place, count = map(int, deck.get_attribute("data-slide").split("/"))
    explorer = cells.locator(".stepwise-explorer")
    handle = explorer.get_by_role("slider", name="Correlation of x and y")
    pairs = [("ArrowRight", "ArrowLeft"), ("PageDown", "PageUp"), ("Space", "ArrowUp")]
    for reach, (onward, back) in enumerate(pairs, 1):
        handle.drag_to(
            explorer.locator(".noUi-base").nth(1), target_position={"x": 60 * reach, "y": 2}
        )
        expect(explorer).not_to_contain_text("Theory gives 5.0%")
        value = handle.get_attribute("aria-valuetext")
        page.keyboard.press(onward)
        expect(deck).to_have_attribute("data-slide", f"{place + 1} / {count}")
        page.keyboard.press(back)
        expect(deck).to_have_attribute("data-slide", f"{place} / {count}")
        expect(handle).to_have_attribute("aria-valuetext", value)
    press(explorer, "Reset")
    for key in "b", ".", "F5", "Space":  # a clicker's other buttons
        page.keyboard.press(key)
    expect(deck).to_have_attribute("data-slide", f"{place + 1} / {count}")
    page.keyboard.press("Escape")
    expect(page.get_by_role("menuitem", name="Run", exact=True)).to_be_visible()
    until_idle(lab)
    expect(page.locator(".jp-Cell")).to_have_count(n_cells)
