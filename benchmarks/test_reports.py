"""What a fleet's results cost: to open, to store, and to add a file to."""

import os
import shutil
from datetime import timedelta
from time import perf_counter

import orjson
from browsing import chromium, visit, watched_page
from fleets import MORNING, analyze, named, review, write_gpx, write_lids
from helpers import OPEN, SHUT, blinking

MINUTE = [*blinking(56), (4, OPEN)]


def opening_s(benchmark, path):
    """The median of three, from asking for the page to its first picture with everything drawn."""

    def once(browser):
        with watched_page(browser) as page:
            started = perf_counter()
            visit(page, path).evaluate(
                "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
            )
            return perf_counter() - started

    with chromium() as browser:
        return benchmark.pedantic(lambda: sorted(once(browser) for _ in range(3))[1])


def test_an_index_of_ten_thousand_trips(benchmark, report, tmp_path):
    """Each has three hours of the clock and five incidents; 400 drivers share 300 vehicles."""
    naps = [*blinking(28), (0.5, OPEN), (1.5, SHUT)] * 5
    write_gpx(write_lids(tmp_path / "in" / named(), *naps).with_suffix(".gpx"), MORNING, [80] * 160)
    trip = review(tmp_path / "in", "--timezone", "UTC", "--set", "drowsy_on=1")
    first = trip.pop("folder")
    for number in range(1, 10_000):
        start, driver = MORNING + timedelta(minutes=13 * number), f"Driver {number % 400}"
        where = {"start_time": f"{start.isoformat()}.000+00:00", "driver": driver}
        hours = (start + timedelta(hours=hour) for hour in range(3))
        copy = trip | where | {"name": f"van-{number % 300}/{named(start=start)}", "segments": []}
        copy |= {name: [row | where for row in trip[name]] for name in ("incidents", "events")}
        copy |= {"hours": [[driver, f"{hour:%Y-%m-%dT%H}", 2400.5, 12.5] for hour in hours]}
        (folder := first.with_name(f"trip-{number:010}")).mkdir()
        (folder / "summary.json").write_bytes(orjson.dumps(copy | {"vehicle": f"{number % 300}"}))
        for name in trip["files"]:
            os.link(first / name, folder / name)
    started = perf_counter()
    analyze(tmp_path / "in", "--output", first.parent, "--timezone", "UTC", "--set", "drowsy_on=1")
    report.goal("Writing an index of 10,000 trips, s", perf_counter() - started, at_most=15)
    report.goal("Opening it, s", opening_s(benchmark, first.with_name("index.html")), at_most=2)


def test_a_ten_hour_trip(benchmark, report, tmp_path):
    """In 600 files at 30 rows a second, with 200 incidents and a speed log."""
    van = tmp_path / "van"
    for minute in range(600):
        story = MINUTE if minute % 3 else [*blinking(56), (1, OPEN), (1.5, SHUT), (1.5, OPEN)]
        write_lids(van / named(60 * minute), *story)
    write_gpx(van / "day.gpx", MORNING, [60 + second % 40 for second in range(36_100)])
    review(van, "--timezone", "UTC")
    write_lids(van / named(36_000), *MINUTE)
    started = perf_counter()
    folder = review(van, "--timezone", "UTC")["folder"]
    report.goal("Adding a file to a ten-hour trip, s", perf_counter() - started, at_most=90)
    report.goal("Opening its report, s", opening_s(benchmark, folder / "report.html"), at_most=2)


def test_the_size_of_a_minute(benchmark, report, clips, tmp_path):
    """Of a real driver, at 30 frames a second. The first minute brings the trip's page with it."""
    (van := tmp_path / "van").mkdir()
    sizes = [0]
    for minute in range(2):
        shutil.copy(clips / f"blinks_{minute + 1}.avi", van / named(60 * minute, ".avi"))
        sizes.append(sum(path.stat().st_size for path in review(van)["folder"].iterdir()))
    benchmark.pedantic(int)
    report.goal("A trip of one minute, KB", sizes[1] / 1000, at_most=150)
    report.goal("A further minute, KB", (sizes[2] - sizes[1]) / 1000, at_most=150)
