def test_feature_map_explorer(lab, driver, pixels, layout_faults):
    expect = driver.expect
    page = lab("from ndkit import explore", "explore.FeatureMapExplorer()", dark=True)
    facts, body = page.locator(".nd-card"), page.locator(".nd-body")
    expect(page.locator(".nd-gallery figure")).to_have_count(8)

    page.get_by_role("button", name="Deep layer").click()
    expect(page.locator(".nd-gallery figure")).to_have_count(16)
    page.locator(".nd-gallery figure").nth(5).click()
    feature_map = page.get_by_role("img", name="Channel 5 of 16")
    feature_map.click()
    expect(facts).to_contain_text("Row 3, column 3")
    expect(facts).to_contain_text("10 × 10 pixels")
    page.keyboard.press("Shift+ArrowUp")
    expect(facts).to_contain_text("7 × 10 pixels")
    assert pixels(feature_map).shape[:2] == (7, 7)

    page.locator(".widget-slider", has_text="Prune").locator(".noUi-handle").press("End")
    expect(body).to_contain_text("200 of 2,000 right: 10.0%")
    assert layout_faults(page) == []
