def test_last_batch_parts_and_timings(lab, driver, layout_faults):
    page = lab("from ndkit import explore", "explore.LoaderExplorer()")
    expect, tiles = driver.expect, page.locator(".nd-gallery figure")
    expect(tiles).to_have_count(16)

    page.get_by_role("button", name="Last batch").click()
    expect(page.locator(".nd-gallery .nd-marked")).to_have_count(6)
    expect(tiles.first).to_have_text("65 rocket")
    page.keyboard.press("Home")
    expect(tiles.first).to_have_text("0 astronaut")

    page.get_by_role("button", name="Four workers").click()
    expect(page.locator(".nd-parts .nd-mine")).to_have_text("part 1: 18–35")

    page.get_by_role("button", name="Slow loader").click()
    expect(page.locator(".nd-bars").first).to_contain_text("warp, crop")
    expect(page.locator(".nd-explorer")).to_contain_text("timed with 0 threads")
    assert layout_faults(page) == []


def test_a_time_with_many_digits_fits(lab, driver, layout_faults):
    page = lab(
        "from ndkit import explore\n"
        "loader = explore.LoaderExplorer()\n"
        "loader.timings.stages.update(read=0.12340001)\n"
        "loader.set(step_ms=100)",
        "loader",
    )
    driver.expect(page.locator(".nd-bars").first).to_contain_text("≈0.1234")
    assert layout_faults(page) == []
