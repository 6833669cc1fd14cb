from pathlib import Path

import numpy as np
from scipy import ndimage

from ndkit import samples
from ndkit.formats import picture

WELCOME = Path(__file__).parents[2] / "notebooks" / "00-welcome.ipynb"
CAT = picture.read(samples.photo("chelsea")).astype(float)


def filtered(kernel):
    return ndimage.correlate(CAT, np.array(kernel)[:, :, None], mode="nearest").clip(0, 255)


def test_a_student_filters_the_photo_in_the_welcome_lesson(lab, driver, pixels, layout_faults):
    page, expect = lab(WELCOME), driver.expect
    before, after = (page.locator(".nd-canvas canvas").nth(index) for index in (0, 1))
    np.testing.assert_array_equal(pixels(before), CAT)
    np.testing.assert_array_equal(pixels(after), filtered([[0, -1, 0], [-1, 5, -1], [0, -1, 0]]))

    strength = page.locator(".widget-slider", has_text="Strength").locator(".noUi-handle")
    strength.hover()
    page.mouse.down()
    page.mouse.move(1279, 400, steps=20)
    page.mouse.up()
    expect(page.get_by_label("weight 1, 1")).to_have_value("17")
    expect(page.locator(".nd-card")).to_contain_text("17×")
    np.testing.assert_array_equal(pixels(after), filtered([[0, -4, 0], [-4, 17, -4], [0, -4, 0]]))

    page.get_by_label("weight 0, 0").fill("1/8")
    page.keyboard.press("Enter")
    expect(page.locator(".nd-explorer select").first).to_have_value("Custom")
    before.click(position={"x": 1, "y": 1})
    for key in ("Shift+ArrowUp", "Shift+ArrowLeft", "Shift+ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator(".nd-card")).to_contain_text(f"Pixel [10, 1]0.125×{CAT[9, 0, 0]:.0f} ")

    page.keyboard.press("c")
    page.get_by_role("button", name="Copy", exact=True).click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert "[0.125, -4, 0]" in page.evaluate("navigator.clipboard.readText()")
    assert layout_faults(page) == []


def test_a_typed_weight_is_tidied_and_a_rounded_one_is_marked(lab, driver):
    page, expect = lab("from ndkit import explore", "explore.KernelLab()"), driver.expect
    cell = page.get_by_label("weight 0, 0")
    for typed, shown in zip(["1/16", "2/32", "x", "1/3"], ["0.0625"] * 3 + ["≈0.333"], strict=True):
        cell.fill(typed)
        page.keyboard.press("Enter")
        expect(cell).to_have_value(shown)
    page.keyboard.press("ArrowDown")
    expect(cell).to_have_value("≈-0.667")


def test_uploads_in_the_dark_theme(lab, driver, pixels, tmp_path):
    page, expect = lab("from ndkit import explore", "explore.KernelLab()", dark=True), driver.expect
    expect(page.locator(".nd-stage")).to_have_css("color", "rgb(255, 255, 255)")
    chooser, note = page.locator(".nd-explorer input[type=file]"), page.locator(".nd-note")

    chooser.set_input_files({"name": "<b>.jpg", "mimeType": "image/jpeg", "buffer": b"words"})
    expect(note).to_contain_text("<b>.jpg is not a readable")

    grainy = np.random.default_rng(0).integers(0, 256, (3000, 4000, 3), np.uint8)
    (tmp_path / "phone.jpg").write_bytes(picture.encode(grainy, "jpeg"))
    assert (tmp_path / "phone.jpg").stat().st_size > 10 * 2**20  # Jupyter's limit for a message
    chooser.set_input_files(tmp_path / "phone.jpg")
    before = page.locator(".nd-canvas canvas").first
    expect(before).to_have_attribute("width", "512")
    assert pixels(before).shape == (384, 512, 3)
    expect(note).not_to_contain_text("readable")


def test_a_click_pins_the_pixel_that_was_pointed_at(lab, driver):
    page = lab("from ndkit import explore", "explore.KernelLab()")
    before, card = page.locator(".nd-canvas canvas").first, page.locator(".nd-card")
    before.scroll_into_view_if_needed()
    box = before.bounding_box()
    x, y = int(box["x"]) + 50.95, int(box["y"]) + 50.95  # as on a screen that is scaled
    row, column = (y - box["y"]) / box["height"] * 300, (x - box["x"]) / box["width"] * 451
    page.mouse.click(x, y)
    page.keyboard.press("ArrowRight")
    driver.expect(card).to_contain_text(f"Pixel [{int(row)}, {int(column) + 1}]")
