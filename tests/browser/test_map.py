from playwright.sync_api import expect


def box(page, title):
    return page.locator(".place", has=page.locator(".title", has_text=title)).first


def test_the_map_leads_in_to_a_tree_and_back(visitor, example):
    page = visitor.go(example).page
    box(page, "staging").click()
    expect(page).to_have_url(f"{example}/?area=staging")
    page.reload()
    box(page, "order_lines").click()
    visitor.sees("staging.order_lines comes from")
    page.go_back()
    expect(box(page, "order_lines")).to_be_visible()
    page.go_back()
    # The same box again, which must count as a new click.
    box(page, "dashboards").wait_for()
    box(page, "staging").press("Enter")
    expect(box(page, "order_lines")).to_be_visible()
    visitor.press("Whole workspace")
    expect(box(page, "dashboards")).to_be_visible()


def test_the_map_is_whole_and_pointing_at_a_box_brings_out_its_flows(visitor, example):
    page = visitor.go(example).page
    box(page, "staging").hover()
    expect(page.locator(".flow.near > title")).to_have_text(
        ["raw feeds 3 assets of staging", "staging feeds 4 assets of marts"]
    )
    for each in page.locator(".place").all():
        expect(each).to_be_in_viewport(ratio=0.99)
