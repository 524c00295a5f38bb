"""The built site, by clicks and keys. Only lessons 01 and 11 get frames, to save time."""

import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from helpers.views.controls import Choice, shown
from tools.book.frames import as_in_its_lesson, go_to
from tools.book.prompts import PROMPTS, follow
from tools.lab import serve, start_chromium

pytestmark = pytest.mark.long

LESSONS = {
    "PValues": "notebooks/01_p_values_under_the_null.html",
    "estimates_of_x": "notebooks/11_choosing_what_to_adjust_for.html",
}
LAPTOP, PHONE = {"width": 1280, "height": 720}, {"width": 390, "height": 800}


@pytest.fixture(scope="module")
def site(chromium_exists, tmp_path_factory):
    folder = tmp_path_factory.mktemp("book")
    command = [sys.executable, "-m", "tools.book", folder, "--only", *LESSONS]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[2])
    return folder


@pytest.fixture(scope="module")
def address(site):
    with serve(site) as url:
        yield url


@pytest.fixture(scope="module")
def browser(chromium_exists):
    with start_chromium() as chromium:
        yield chromium


@pytest.fixture
def visit(browser):
    def opened(url, screen=LAPTOP, unfold=True, **options):
        page = browser.new_page(viewport=screen, **options)
        page.goto(url)
        if unfold:
            page.get_by_role("button", name="Unfold the whole lesson").click()
        return page

    yield opened
    for context in browser.contexts:
        context.close()


@pytest.mark.parametrize("name", LESSONS)
@pytest.mark.parametrize("where", ["laptop, from a server", "phone, from a folder"])
def test_following_the_prompts_gives_the_live_explorers_numbers(site, address, visit, name, where):
    root, screen = (address, LAPTOP) if "laptop" in where else (site.as_uri(), PHONE)
    page, live = visit(f"{root}/{LESSONS[name]}", screen), as_in_its_lesson(name)
    for move, frame in follow(live, PROMPTS[name]):
        if move == "reset":
            page.get_by_role("button", name="Reset").press("Enter")
        else:
            place, control = list(live.controls).index(move), live.controls[move]
            handle = page.get_by_label(control.label, exact=True)
            steps = frame[place] - int(handle.input_value())
            keys = ["ArrowUp", "ArrowDown"][:: -1 if isinstance(control, Choice) else 1]
            for _ in range(abs(steps)):
                handle.press(keys[steps < 0])
            expect(handle.locator("..")).to_contain_text(shown(control.options[frame[place]]))
        go_to(live, frame)
        expect(page.locator(".numbers")).to_have_text(live.numbers)
        expect(page.locator(".remark")).to_be_empty()
        assert page.get_by_alt_text(live.numbers).evaluate("image => image.naturalWidth") == 1800


def test_controls_never_show_what_the_picture_lacks(address, visit):
    page = visit(f"{address}/{LESSONS['PValues']}")
    size, level = page.get_by_label("Sample size"), page.get_by_label("Significance level")
    size.press("Home")
    level.press("End")
    expect(page.locator(".remark")).to_contain_text("“Sample size, n” is now 100")
    expect(size).to_have_attribute("aria-valuetext", "100")
    live = as_in_its_lesson("PValues")
    live.set(alpha=0.3)
    expect(page.locator(".numbers")).to_have_text(live.numbers)
    page.route("**/*.webp", lambda route: route.abort())
    level.press("Home")
    expect(page.locator(".remark")).to_contain_text("did not load")
    expect(level).to_have_attribute("aria-valuetext", "0.3")


def test_new_data_has_ten_datasets_where_they_are_drawn_and_says_so_elsewhere(address, visit):
    page, live = visit(f"{address}/{LESSONS['PValues']}"), as_in_its_lesson("PValues")
    button = page.get_by_role("button", name="New data")
    for _ in range(9):
        button.click()
        live.new_data()
        expect(page.locator(".numbers")).to_have_text(live.numbers)
    page.get_by_label("Sample size").press("End")
    button.click()
    expect(page.locator(".remark")).to_contain_text("one dataset")


def test_what_follows_a_prediction_waits_for_the_reader(address, visit):
    page = visit(f"{address}/{LESSONS['PValues']}", unfold=False)
    predictions, end = page.get_by_text("Predict.", exact=True), page.locator("#what-to-remember")
    for asked in range(1, predictions.count() + 1):
        expect(predictions.filter(visible=True)).to_have_count(asked)
        expect(end).to_be_hidden()
        page.get_by_role("button", name="Read on").press("Enter")
    expect(end).to_be_visible()
    expect(
        visit(f"{page.url}#what-to-remember", unfold=False).locator("#exercises")
    ).to_be_visible()


def test_without_scripts_the_stills_remain(address, visit):
    page = visit(f"{address}/{LESSONS['PValues']}", unfold=False, java_script_enabled=False)
    expect(page.locator(".tag_explorer-PValues img")).to_be_visible()
    expect(page.get_by_role("slider")).to_have_count(0)


def test_every_page_is_light_and_fits_a_phone(site, address, visit):
    page, loaded = visit("about:blank", PHONE, unfold=False), []
    page.on("request", lambda request: loaded.append(request.url))
    for path in [site / "README.html", *site.glob("docs/*.html"), *site.glob("notebooks/*.html")]:
        loaded.clear()
        page.goto(f"{address}/{path.relative_to(site).as_posix()}")
        assert all(url.startswith((address, "data:")) for url in loaded)
        files = [site / url.removeprefix(f"{address}/").partition("?")[0] for url in loaded]
        assert sum(file.stat().st_size for file in files if file.is_file()) < 1.5e6, path.name
        for button in page.get_by_role("button", name="Unfold the whole lesson").all():
            button.click()
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path.name
        assert all(
            image.bounding_box()["width"] >= 650 for image in page.locator(".picture img").all()
        )


def test_search_excerpts_hold_the_pages_own_words(address, visit):
    excerpts = visit(f"{address}/search.html?q=collider", unfold=False).locator(".search .context")
    expect(excerpts.first).to_contain_text("ollider")
    assert not [
        text for text in excerpts.all_inner_texts() if "Toggle" in text or "Back to" in text
    ]
