def test_dataset_browser(lab, driver, layout_faults):
    expect = driver.expect
    page = lab("from ndkit import explore", "explore.DatasetBrowser()")
    captions, details = page.locator(".nd-gallery figcaption"), page.locator(".nd-details")
    expect(captions).to_have_count(18)

    page.locator(".nd-balance", has_text="galaxies").click()
    expect(captions).to_have_text(["galaxies"] * 4)
    page.keyboard.press("ArrowDown")
    expect(captions).to_have_text(["rocket"] * 7)

    page.get_by_role("button", name="Problem files").click()
    expect(details).to_contain_text("same pixels")
    page.locator(".nd-gallery figure", has_text="IMG_0002").click()
    expect(details).to_contain_text("is not a readable")
    assert layout_faults(page) == []

    page.get_by_role("button", name="Reset").click()
    expect(captions).to_have_count(18)
    page.keyboard.press("End")
    expect(page.locator(".nd-stepper output")).to_have_text("Page 3 of 3")
    expect(captions).to_have_count(4)
