"""The learner's edition, taken with clicks and keys."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.person import run_all, type_into, until_idle

pytestmark = pytest.mark.long

LESSON = "learner/02_backward_elimination.ipynb"


def test_run_all_gives_nothing_away_and_an_exercise_is_checked(lab):
    lab.open(LESSON)
    page = lab.page
    expect(page.locator(".jp-OutputArea-output")).to_have_count(0)
    run_all(lab)
    predictions = page.get_by_text("Predict.", exact=True).filter(visible=True)
    explorers = page.locator(".stepwise-explorer").filter(visible=True)
    expect(explorers).to_have_count(0)
    for asked in range(1, 6):
        expect(predictions).to_have_count(asked)
        expect(page.get_by_text("What to remember").filter(visible=True)).to_have_count(0)
        page.get_by_text("cells hidden").filter(visible=True).first.click()
    expect(explorers).to_have_count(2)

    solution = page.locator("details", has_text="strict = simulate")
    expect(solution.locator("pre").first).to_be_hidden()
    check = page.locator(".jp-CodeCell", has_text="a stricter level")
    attempt = check.locator("xpath=preceding-sibling::div[1]")
    check.scroll_into_view_if_needed()
    type_into(lab, attempt, '"strict" in dir()')
    expect(attempt.locator(".jp-OutputArea")).to_contain_text("False")  # no solution has run
    type_into(lab, check, 'check("a stricter level", 0.05)')
    expect(check).to_contain_text("Not yet. Hint")
    type_into(lab, attempt, "mine = simulate(correlated, Backward(0.005), 3000, rng=7).selected")
    type_into(lab, check, 'check("a stricter level", mine.any(axis=1).mean())')
    expect(check).to_contain_text("Right.")
    solution.get_by_text("Solution").click()
    expect(solution.locator("pre").first).to_be_visible()


def test_shift_enter_stops_at_each_prediction_and_skips_no_cell(lab):
    lab.open(LESSON)
    page = lab.page
    page.get_by_role("heading", name="02. Backward").click()
    active = page.locator(".jp-Cell.jp-mod-active")
    for _ in range(7):
        page.keyboard.press("Shift+Enter")
    expect(active).to_contain_text("Made prediction 1")
    until_idle(lab)
    expect(page.locator(".jp-OutputArea table").filter(visible=True)).to_have_count(1)
    for _ in range(14):
        page.keyboard.press("Shift+Enter")
    until_idle(lab)
    expect(active).to_contain_text(re.compile("Made prediction 2|two_noise"))
    expect(page.locator(".stepwise-explorer")).to_have_count(1)
    expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
