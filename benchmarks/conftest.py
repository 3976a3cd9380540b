from pathlib import Path

import cv2
import pytest
from footage import read_bgr
from needs import DATA, ROOT
from report import Report

REPORT = Report()
cv2.setNumThreads(1)


def pytest_addoption(parser):
    parser.addoption(
        "--report", type=Path, default=ROOT / "runs" / "bench", help="the report's folder"
    )
    parser.addoption("--against", type=Path, help="a saved report.json (default: the last run's)")


@pytest.fixture
def report():
    return REPORT


@pytest.fixture(scope="session")
def clips():
    folder = DATA / "clips"
    if not folder.is_dir():
        pytest.skip("needs the real clips: set EDGEDROWSY_DATA")
    return folder


@pytest.fixture(scope="session")
def driver_frames(clips):
    return read_bgr(clips / "blinks_2.avi", 900)


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter, config):
    skipped = terminalreporter.stats.get("skipped", [])
    REPORT.not_run = [
        f"{s.nodeid.split('::')[-1]} ({s.longrepr[2].removeprefix('Skipped: ')})" for s in skipped
    ]
    folder = config.getoption("report")
    text = REPORT.write(folder, config.getoption("against") or folder / "report.json")
    terminalreporter.section("report")
    terminalreporter.write_line(f"{text}\n\nSaved in {folder}")
