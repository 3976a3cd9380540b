"""The fleet's page and a trip's, as a safety manager uses them: from file://, with no network."""

import json
import shutil
from datetime import timedelta

import pypdfium2
import pytest
from axe_playwright_python.sync_playwright import Axe
from browsing import chromium, visit, watched_page
from fleets import (
    HOSTILE,
    MORNING,
    analyze,
    named,
    results,
    table,
    write_cut,
    write_gpx,
    write_rows,
)
from helpers import DRIVER, OPEN, SHUT, asleep, blinking, film, times
from needs import ROOT
from playwright.sync_api import expect

from edgedrowsy.cli import main

BREAKOUT = '"</script><b>x'


def closures(*lengths):
    return [spell for s in lengths for spell in (*blinking(28), (2 - s % 2, OPEN), (s, SHUT))]


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    drives, output = tmp_path_factory.mktemp("drives"), tmp_path_factory.mktemp("reports")
    night = MORNING + timedelta(hours=18)
    rows = list(times(*closures(*[1.5] * 11, 4.5, 1.5), *blinking(20), rate=10))
    for first, after in (0, 3600), (3600, None):  # The cut is within the longest closure.
        write_rows(drives / "van-1" / named(first / 10, start=night), rows[first:after])
    write_gpx(drives / "van-1" / "day.gpx", night, [0] * 40 + [80] * 400)
    write_rows(drives / "van-2" / named(), times(*blinking(40), (0.5, OPEN), (20, None), rate=10))
    write_rows(drives / "van-2" / named(4000), times(*blinking(120), rate=10))
    write_rows(drives / f"{HOSTILE}.csv", times(*closures(1.5), (2, OPEN), rate=10))
    frames = list(film((1, [DRIVER]), (3.4, [asleep(DRIVER)]), (1, [DRIVER]), rate=10))
    write_cut(drives / "van-3", frames, [25])
    shutil.copytree(ROOT / "tests" / "stored" / "report-1", output / "drive-0123456789")
    quoted = BREAKOUT.replace('"', '""')
    roster = f'vehicle,driver\nvan-1,Zoë\nvan-2,{HOSTILE}\nvan-3,"{quoted}"\n'
    (drives / "roster.csv").write_text(roster, "utf-8")
    options = "--roster", drives / "roster.csv", "--timezone", "UTC", "--pictures"
    assert analyze(drives, "--output", output, *options, "--set", "drowsy_on=1") == 0
    pages = {name[:5]: folder / "report.html" for name, folder in results(output).items()}
    return pages | {"index": output / "index.html"}


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    with watched_page(browser) as opened:
        yield opened


@pytest.fixture
def phone(browser):
    with watched_page(browser, 390, has_touch=True, is_mobile=True) as opened:
        yield opened


def column(page, section, head):
    return page.locator(f"#{section} td[data-head='{head}']").all_inner_texts()


def downloaded(page, button, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def test_the_index_ranks_by_the_figure_that_it_shows_and_sorts(fleet, page):
    visit(page, fleet["index"])
    assert column(page, "drivers", "Driver") == [BREAKOUT, "(unknown)", "Zoë", HOSTILE]
    shown = column(page, "drivers", "Alerts per driving hour")
    rates = [float(text.removeprefix("(< 1 h)")) for text in shown]
    assert rates == sorted(rates, reverse=True)
    assert rates[3] == pytest.approx(3600 / 180.3, abs=0.1)
    assert column(page, "trips", "Gravest") == [
        *["sleep"] * 3,
        "microsleep",
        "unavailable",
        "no alert",
    ]
    heading = page.locator("#drivers th", has_text="Unavailable")
    for order, place in ("descending", 0), ("ascending", -1):
        heading.get_by_role("button").press("Enter")
        expect(heading).to_have_attribute("aria-sort", order)
        assert column(page, "drivers", "Driver")[place] == HOSTILE


def test_the_index_filters_searches_and_downloads_what_it_shows(fleet, page, tmp_path):
    visit(page, fleet["index"])
    page.get_by_label("Search").fill("zoe van-1")
    assert column(page, "drivers", "Alerts") == ["12"]
    page.get_by_role("combobox", name="Alert").select_option("sleep")
    assert column(page, "incidents", "Lasted") == ["4.5 s"]
    (row,) = table(downloaded(page, "Download incidents", tmp_path))
    (stored,) = [
        r for r in table(fleet["van-1"].with_name("incidents.csv")) if r["kind"] == "sleep"
    ]
    assert column(page, "incidents", "Began") == [stored["start_time"][:21].replace("T", " ")]
    assert [row[n] for n in ("start_time", "file_time")] == [
        stored["start_time"],
        stored["file_time"],
    ]

    page.locator("#incidents td a").first.click()
    expect(visit(page).locator("#chosen")).to_contain_text(
        f"{stored['file_time']} in {named(start=MORNING + timedelta(hours=18))}"
    )
    page.go_back()
    expect(page.get_by_label("Search")).to_have_value("zoe van-1")
    page.get_by_role("button", name="Clear").click()
    expect(page.locator("#trips tbody tr")).to_have_count(6)
    page.get_by_label("To", exact=True).fill("2027-01-04")
    assert set(column(page, "trips", "Vehicle")) == {"van-2", "van-3"}
    page.locator("#hours .column").last.click()
    assert column(page, "trips", "Gravest") == ["no alert"]


def test_names_stay_text_in_pages_and_spreadsheets(fleet, page, tmp_path):
    visit(page, fleet["index"])
    tables = [downloaded(page, f"Download {name}", tmp_path) for name in ("drivers", "trips")]
    for path in [*tables, *fleet["index"].parent.rglob("*.csv")]:
        assert not [cell for row in table(path) for cell in row.values() if cell.startswith("=")]
    assert {f"'{HOSTILE}", BREAKOUT} < {row["driver"] for row in table(tables[0])}
    page.get_by_role("link", name=f"{HOSTILE}.csv", exact=True).click()
    assert visit(page).title() == f"{HOSTILE}.csv"
    expect(visit(page, fleet["van-3"]).locator("h1")).to_have_text(f"{BREAKOUT} · van-3 sleep")


def test_a_released_report_is_listed_and_opens(fleet, page):
    visit(page, fleet["index"]).get_by_role("link", name="drive.mp4", exact=True).click()
    assert page.url.endswith("drive-0123456789/report.html")


def test_a_report_states_only_what_was_measured(fleet, page):
    visit(page, fleet["van-1"])
    assert (column(page, "incidents", "Incident")[0], column(page, "incidents", "Lasted")[0]) == (
        "sleep Eyes shut.",
        "4.5 s",
    )
    expect(page.locator("#incidents")).to_contain_text("1–10 of 13, the gravest first")
    expect(page.locator("#figures div", has_text="Yawns")).to_contain_text("not measured")
    page.get_by_role("button", name="Next incidents").click()
    assert "At low speed, so no alert" in column(page, "incidents", "Incident")[-1]
    visit(page, fleet["index"]).get_by_role("link", name="2027-01-04 08:30").nth(1).click()
    expect(visit(page).locator("#blind")).to_contain_text(
        "Unavailable for 20 s of 1 min of driving"
    )


def test_a_row_its_bar_and_its_clip_lead_to_each_other(fleet, page):
    visit(page, fleet["van-3"]).get_by_role("img", name="The driver at").click()
    expect(page.locator("#chosen")).to_be_in_viewport()
    page.wait_for_function("() => document.querySelector('video').readyState > 0")
    assert page.evaluate("document.querySelector('td img').naturalWidth") == 320
    page.evaluate("document.querySelector('video').play()")
    page.wait_for_function("() => document.querySelector('video').currentTime > 0.2")

    visit(page, fleet["van-1"])
    whole = page.locator("#shown").inner_text()
    page.locator("#chart a[href='#incident-1']").click()
    expect(page.locator("#chosen")).to_contain_text("At low speed")
    expect(page.locator("#shown")).to_contain_text("02:30:24.4 to 02:30:33.9")
    page.get_by_role("link", name="Back to its row").click()
    expect(row := page.locator("#row-1")).to_be_focused()  # It is on the table's second page.
    expect(row).to_be_in_viewport()
    page.get_by_role("button", name="Whole trip").click()
    expect(page.locator("#shown")).to_have_text(whole)
    row.get_by_role("link").first.click()
    expect(page.locator("#shown")).to_contain_text("02:30:24.4 to")


def test_the_chart_zooms_and_moves_by_keyboard_alone(fleet, page):
    visit(page, fleet["van-1"])
    for _ in range(80):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.id") == "chart":
            break
    expect(page.locator("#chart")).to_be_focused()
    for key, shown in [
        ("+", "02:31:43.4 to 02:35:10.4"),
        ("ArrowRight", "02:32:35.2 to 02:36:02.1"),
        ("-", "02:30:00.0 to 02:36:53.9"),
        ("+", "02:31:43.4"),
        ("0", "02:30:00.0 to 02:36:53.9"),
    ]:
        page.keyboard.press(key)
        expect(page.locator("#shown")).to_contain_text(shown)


def test_marks_are_kept_and_score_reads_them(fleet, page, tmp_path, capsys):
    rows = visit(page, fleet["van-1"]).locator("#incidents tbody tr")
    rows.nth(0).get_by_role("button", name="True").click()
    rows.nth(1).get_by_role("button", name="False").click()
    page.reload()
    expect(visit(page).locator("#marked")).to_contain_text("2 of 12 marked")
    labels = downloaded(page, "Download marks", tmp_path)
    assert [row["kind"] for row in table(labels)].count("shut") == 2  # One for each file.
    capsys.readouterr()
    assert main(["score", str(fleet["van-1"].parent), "--labels", str(labels), "--json"]) == 0
    (score,) = json.loads(capsys.readouterr().out)["scores"]
    assert (score["episodes"], score["missed"], score["false_alerts"]) == (1, 0, 1)


def swipe(page, target, across, down):
    target.scroll_into_view_if_needed()
    box, before = target.bounding_box(), page.evaluate("scrollY")
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    touch = page.context.new_cdp_session(page)
    for step in range(9):
        point = {"x": x + across * step / 8, "y": y + down * step / 8}
        kind = "touchMove" if step else "touchStart"
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    page.wait_for_timeout(150)  # So that it does not fling.
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    return page.evaluate("scrollY") - before


def test_on_a_phone_all_fits_and_a_swipe_over_a_chart_scrolls_the_page(fleet, phone):
    for name, chart in ("index", "#days svg"), ("van-1", "#chart svg >> nth=1"):
        visit(phone, fleet[name])
        assert phone.evaluate("document.documentElement.scrollWidth") == 390
        assert swipe(phone, phone.locator(chart), 0, -120) > 60
    phone.get_by_role("button", name="Zoom in").tap()
    expect(shown := phone.locator("#shown")).to_contain_text("02:31:43.4")
    assert swipe(phone, phone.locator(chart), -100, 0) == 0
    expect(shown).not_to_contain_text("02:31:43.4")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("index", ["Trips", "Eyes shut", "Driving", "Place", "50.0359, 5.5000", "20:00"]),
        ("van-1", ["Place", "At low speed", "02:30", "02:36", "no alerts below 10 km/h"]),
    ],
)
def test_nothing_is_cut_off_on_a4(fleet, page, name, words):
    sheets = pypdfium2.PdfDocument(visit(page, fleet[name]).pdf(prefer_css_page_size=True))
    assert sheets[0].get_size() == pytest.approx((595, 842), abs=2)
    text = " ".join(" ".join(sheet.get_textpage().get_text_bounded() for sheet in sheets).split())
    assert [word for word in words if word not in text] == []
    # Chromium shrinks a page that is too wide, so the layout is measured at the paper's width too.
    page.set_viewport_size({"width": round(186 / 25.4 * 96), "height": 1000})
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    beyond = "e => e.getBoundingClientRect().right > innerWidth + 1"
    assert not page.evaluate(f"[...document.querySelectorAll('main *')].filter({beyond}).length")


@pytest.mark.parametrize(
    ("name", "screen"),
    [("index", "page"), ("index", "phone"), ("van-1", "phone"), ("van-3", "page")],
)
def test_axe_finds_nothing_serious(fleet, request, name, screen):
    page = visit(request.getfixturevalue(screen), fleet[name])
    if name != "index":
        page.locator("#incidents td a").first.click()
    found = Axe().run(page).response["violations"]
    assert [
        (v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")
    ] == []
