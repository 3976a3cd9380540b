"""The monitor beside MediaPipe, the paper's pipeline and dlib, on the same frames."""

import peers
import pytest
from footage import player, read_bgr, there_and_back
from race import race

from edgedrowsy import Monitor


@pytest.mark.parametrize("clip", ["blinks_2", "three_people"])
def test_against_mediapipe(benchmark, report, clips, tmp_path, clip):
    """The worst frames also count a driver who is away for ten seconds."""
    frames = there_and_back(read_bgr(clips / f"{clip}.avi", 900))
    empty = [frame[:, :200].repeat(4, axis=1)[:, :640].copy() for frame in frames[:60]]
    ours, searching = player(frames), player(frames[:600] + empty * 5)
    with peers.mediapipe(frames, tmp_path) as mesh:
        contenders = {"Monitor.update": ours, "MediaPipe": mesh, "with searching": searching}
        times = race(benchmark, contenders, rounds=18, calls=300)
    report.add(clip, times)
    report.latency(f"cpu, {clip} with searching", searching.monitor)
    theirs = times["MediaPipe"]
    report.goal(
        f"{clip}: MediaPipe / update, processor time",
        theirs["cpu_ms"] / times["Monitor.update"]["cpu_ms"],
        at_least=15,
    )
    report.goal(
        f"{clip}: 99.9% with searching / MediaPipe's median",
        times["with searching"]["p999_ms"] / theirs["p50_ms"],
        at_most=1,
    )


def test_against_the_papers_pipeline(benchmark, report, driver_frames):
    contenders = {
        "Monitor.update": player(driver_frames),
        "the paper's pipeline": peers.paper_pipeline(driver_frames),
        "dlib HOG + 68 points": peers.dlib_hog(driver_frames),
    }
    times = race(benchmark, contenders, rounds=4, calls=150)
    report.add("classic", times)
    report.goal(
        "The paper's pipeline / update",
        times["the paper's pipeline"]["cpu_ms"] / times["Monitor.update"]["cpu_ms"],
        at_least=60,
    )


def test_against_the_whole_window(benchmark, report):
    default, paper = Monitor(), Monitor(model="paper")

    def feed(monitor):
        return lambda i: monitor.update_eyelids(
            *[0.2 if i % 100 < 5 else 4 + i % 7 / 10] * 2, i / 30
        )

    contenders = {
        "update_eyelids": feed(default),
        "the same, paper": feed(paper),
        "the paper's whole window": peers.whole_window(),
    }
    times = race(benchmark, contenders, rounds=10, calls=300)
    report.add("eyelids", times)
    whole = times["the paper's whole window"]
    report.goal(
        "Whole window / one default step, medians",
        whole["p50_ms"] / default.latency.drowsiness.p50_ms,
        at_least=40,
    )
    report.goal(
        "Whole window / update_eyelids",
        whole["cpu_ms"] / times["update_eyelids"]["cpu_ms"],
        at_least=60,
    )
    report.goal("The paper's model streamed, 99%, ms", paper.latency.drowsiness.p99_ms, at_most=2.5)


def test_the_papers_model(benchmark, report, driver_frames):
    ours = player(driver_frames, model="paper")
    report.add("paper model", race(benchmark, {"Monitor.update": ours}, rounds=3, calls=300))
    report.latency("cpu, paper model", ours.monitor)
