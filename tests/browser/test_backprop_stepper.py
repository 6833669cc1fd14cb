def test_backprop_stepper(lab, driver, layout_faults):
    expect = driver.expect
    record = "weight = nd.array([4])\nweight.attach_grad()\nwith autograd.record(): y = weight * 7"
    imports = "from ndkit import autograd, explore, nd, viz"
    page = lab(imports, "explore.BackpropStepper()", f"{record}\nviz.graph(y)", dark=True)
    tape, still = (page.get_by_role("img", name="The autograd tape").nth(n) for n in range(2))
    told = page.locator(".nd-told")
    expect(still.locator("text")).to_have_text(
        ["weight", "4", "constant", "7", "y = multiply", "28"]
    )
    expect(tape.get_by_text("?")).to_have_count(3)

    page.locator(".nd-title").first.click()
    page.keyboard.press("ArrowRight")
    expect(tape.get_by_text("?")).to_have_count(2)
    page.keyboard.press("End")
    expect(told).to_contain_text("w.grad 24")
    page.keyboard.press("ArrowLeft")
    expect(told).to_contain_text("local slope 2×incoming gradient 8=passed back 16")

    box = page.get_by_role("textbox", name="y =")
    box.fill("x ** 3")
    box.press("Enter")
    expect(page.locator(".nd-stepper output")).to_have_text("Step 0 of 4")
    page.keyboard.press("Escape")
    page.keyboard.press("End")
    expect(tape).to_contain_text("grad 27")
    page.get_by_role("button", name="Broadcast").click()
    expect(tape).to_contain_text("shape (2, 3)")
    page.keyboard.press("End")
    page.keyboard.press("ArrowLeft")
    expect(told).to_contain_text("its repeats are summed")
    assert layout_faults(page) == []
