"""What is typed is never lost, however slow Python is, and a key does what was meant."""

import nbformat
import pytest

WEIGHTS = ["1", "-2", "30", "0.5", "1/4", "6", "-7.5", "8", "99"]


@pytest.fixture
def page(lab):
    return lab("from ndkit import explore", "lab = explore.KernelLab([[9] * 8] * 8)\nlab")


def weights(page):
    return page.locator(".nd-editor input")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_nine_weights_are_typed_ahead_of_python(page, lab_server, driver):
    with driver.lagging(page) as let_through:
        weights(page).first.click()
        for weight in WEIGHTS:
            for key in [*weight, "Tab"]:
                page.keyboard.press(key)
                let_through(3)
        page.keyboard.type("4r")  # the boxes have run out, and these are no preset and no reset
    for box, weight in zip(weights(page).all(), WEIGHTS, strict=True):
        driver.expect(box).to_have_value(weight.replace("1/4", "0.25"))
    page.keyboard.press("Escape")
    page.keyboard.press("c")
    driver.expect(page.locator(".nd-code")).to_contain_text("[-7.5, 8, 99]")
    assert lab_server.run("print(lab.kernel.sum())") == "135.25"


@pytest.mark.parametrize("text", ["2000", "0,5"])
def test_a_refused_weight_leaves_the_old_one(page, driver, text):
    with driver.lagging(page):
        weights(page).nth(4).click()
        press(page, *text, "Tab", "3", "Tab")
    driver.expect(page.locator(".nd-spread")).to_contain_text("Sum: 5")
    driver.expect(weights(page).nth(4)).to_have_value("5")
    driver.expect(page.locator(".nd-error")).to_contain_text("The old weight stays")


def test_a_late_answer_does_not_overwrite_a_text_box(lab, driver):
    page, expect = lab("from ndkit import explore", "explore.BackpropStepper()"), driver.expect
    with driver.lagging(page):
        page.get_by_role("textbox", name="y =").click(click_count=3)
        press(page, *"q*7", "Tab", *"q=")
    expect(page.locator(".nd-told")).to_contain_text("q 1")
    page.keyboard.type("42\n")
    expect(page.get_by_role("textbox", name="at")).to_have_value("q=42")
    expect(page.locator(".nd-told")).to_contain_text("q 42")


def test_keys_do_what_was_meant(page, lab_server, driver):
    expect, total = driver.expect, page.locator(".nd-spread")
    weights(page).first.click()
    page.keyboard.type("7")
    page.keyboard.press("Escape")
    expect(weights(page).first).not_to_be_focused()

    border = page.get_by_label("Border")
    border.select_option("zeros")
    border.press("r")
    expect(border).to_have_value("reflect")
    page.get_by_role("button", name="Flip", exact=True).click()
    expect(weights(page).last).to_have_value("7")

    for place in weights(page).first, page.locator(".nd-title").first:
        page.evaluate("notebook.model.dirty = true")
        place.click()
        page.keyboard.press("ControlOrMeta+s")
        page.wait_for_function("!notebook.model.dirty")
    assert "KernelLab" in nbformat.read(lab_server.folder / driver.NOTEBOOK, 4).cells[1].source

    page.keyboard.press("4")
    expect(total).to_contain_text("Sum: 0")
    assert page.locator(".jp-CodeCell").count() == 2  # Jupyter did not make a heading of it
    page.get_by_label("Kernel", exact=True).select_option("Custom")
    expect(weights(page).last).to_have_value("7")
