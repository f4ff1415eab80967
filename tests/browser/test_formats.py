import json

from playwright.sync_api import expect

from tests.support import SAMPLES


def test_a_ledger_with_moved_and_stale_files(visitor, serve):
    page = visitor.go(serve(SAMPLES / "wend" / "ledger.jsonl"), focus="reports/north.txt").page
    visitor.open_row("marts/revenue.csv")
    expect(visitor.key_line).to_contain_text('"path": "/data/demo/sales/reports/north.txt"')
    assert "stale" not in page.locator(".st-key-tree").inner_text()
    visitor.press("Check for stale files")
    visitor.sees("cannot be found")
    visitor.press("Files have moved")
    expect(page.get_by_label("Folder in the ledger")).to_have_value("/data/demo/sales")
    page.get_by_label("Where it is now").fill("files")
    page.keyboard.press("Enter")
    expect(visitor.row("marts/revenue.csv")).to_contain_text("made from stale")


def test_a_cosmos_index(visitor, serve):
    visitor.go(serve(SAMPLES / "cosmos" / "index.json"), focus="view-crop_000_job00_t00_s96-7ba0e155")
    visitor.open_row("clip-meadow")
    expect(visitor.page.locator(".st-key-snippet code").last).to_contain_text("2f1bb30755ca8d95")
    visitor.tab("Details")
    visitor.sees("/data/demo/video/outputs/left/crop_000_job00_t00_s96.mp4")


def test_an_ldf_file_shows_tags_terms_and_code(visitor, serve):
    address = serve(SAMPLES / "ldf" / "graph.ldf")
    visitor.go(address, focus="customers.email", tab="Downstream").open_row("email_hash")
    expect(visitor.key_line).to_have_text("N2>N7")
    visitor.tab("Details")
    for text in ("PII, contact data", "Confidential", "Email Address"):
        expect(visitor.page.locator("[data-testid=stText]", has_text=text)).to_be_visible()
    visitor.go(address, focus="load revenue", tab="Details").sees("INSERT INTO mart.revenue")


def test_the_latest_revision_is_marked(visitor, example):
    visitor.go(example, focus="catalogue/photos/imported", tab="Downstream").open_row("relabelled")
    expect(visitor.row("deduplicated")).to_contain_text("latest")
    expect(visitor.row("relabelled")).not_to_contain_text("latest")
    visitor.press("Latest revision")
    visitor.sees("No revision descends from this one")


def test_each_macro_call_is_a_click_away(visitor, example):
    page = visitor.go(example, focus="marts.churn_risk.band").page
    visitor.open_row("decile")
    page.get_by_text("risk_band.sas:4").first.click()
    expect(visitor.key_line).to_contain_text("if &score >= &high then")
    expect(page.locator(".st-key-snippet pre").first).to_contain_text("score >= 0.7")
    page.get_by_text("churn_risk.sas:29 calls").click()
    expect(visitor.key_line).to_contain_text("%risk_band(score, band)")
    assert "not-a-real-one" not in page.locator(".source").inner_text()


def test_a_file_of_one_long_line_is_shown_from_the_record(visitor, serve, estate):
    def event(number):
        tables = {side: [{"namespace": "db", "name": f"{side}_{number}"}] for side in ("inputs", "outputs")}
        job = {"job": {"namespace": "n", "name": f"job_{number}"}, "run": {"runId": str(number)}}
        return {"eventType": "COMPLETE", "eventTime": "2026-01-01T00:00:00Z", **job, **tables}

    estate.write({"events.json": json.dumps([event(number) for number in range(50)])})
    visitor.go(serve(estate.folder), focus="outputs_40").open_row("inputs_40")
    expect(visitor.key_line).to_contain_text("inputs_40")
