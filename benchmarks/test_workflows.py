"""Fleet analysis on one and two workers, replay, and frames beside a broker that comes and goes."""

import os
from contextlib import closing

from broker import Broker
from footage import convert, player, there_and_back
from race import Timing, race
from test_c_library import at_a_cameras_pace
from test_processes import process, write_h264

from edgedrowsy import Alert, Cause, Monitor, Reason, open_video
from edgedrowsy.io.jsonl import LogWriter
from edgedrowsy.io.setup import Setup
from edgedrowsy.vehicle.evidence import Evidence
from edgedrowsy.vehicle.mqtt import MqttOutput


def test_two_workers(benchmark, report, driver_frames, tmp_path):
    """Six drives of ten minutes."""
    (drives := tmp_path / "drives").mkdir()
    write_h264(drives / "0.mp4", driver_frames[:300], (640, 480), 1_000_000, 60)
    for index in range(1, 6):
        os.link(drives / "0.mp4", drives / f"{index}.mp4")
    contenders = {
        jobs: process(
            "-m", "edgedrowsy", "analyze", drives, "--output", tmp_path / jobs, "--jobs", jobs
        )
        for jobs in "12"
    }
    times = race(benchmark, contenders, rounds=1, calls=1)
    report.add("analyze, workers", times)
    report.goal(
        "One worker / two, wall time", times["1"]["wall_ms"] / times["2"]["wall_ms"], at_least=1.7
    )


def test_a_broker_outage(benchmark, report, driver_frames, tmp_path):
    update, timings = (
        player(there_and_back(driver_frames)),
        {"up": Timing(), "down": Timing(), "restarted": Timing()},
    )
    with closing(Broker(tmp_path)) as broker, MqttOutput(broker.url, spool=tmp_path) as mqtt:

        def play():
            for turn, (timing, then) in enumerate(
                zip(timings.values(), (broker.close, broker.start, int), strict=True)
            ):
                timing.run(
                    lambda index: mqtt.publish(update(index)),
                    range(18000 * turn, 18000 * (turn + 1)),
                )
                then()

        benchmark.pedantic(play)
    times = {name: timing.summary() for name, timing in timings.items()}
    report.add("with MQTT, broker", times)
    worst = max(times["down"]["p99_ms"], times["restarted"]["p99_ms"])
    report.goal("99% with the broker down or back / up", worst / times["up"]["p99_ms"], at_most=1.2)


def test_evidence(benchmark, report, driver_frames, tmp_path):
    """At a camera's pace. With an alert every five seconds, a clip is nearly always open."""
    frames, drowsy = [convert(f, "gray") for f in there_and_back(driver_frames)], Alert.DROWSY
    alarm = {"raised": frozenset([drowsy]), "reasons": {drowsy: Reason(0.0, Cause.FATIGUE)}}
    plain, update = player(frames), player(frames)
    with Evidence(tmp_path, update.monitor) as evidence:

        def keep(index):
            state = update(index)
            evidence.add(frames[index], state._replace(**alarm) if index % 150 == 149 else state)

        contenders = {"with": at_a_cameras_pace(keep), "without": at_a_cameras_pace(plain)}
        times = race(benchmark, contenders, rounds=3, calls=300)
    report.add("evidence", times)
    more_ms = times["with"]["p99_ms"] - times["without"]["p99_ms"]
    report.goal("Evidence: 99% over that without it, ms", more_ms, at_most=1)


def test_replay(benchmark, report, clips, tmp_path):
    """The command, start-up included, on an hour's log: a real clip over and over."""
    with Monitor() as monitor, open_video(clips / "blinks_2.avi") as video:
        seen = [monitor.update(*frame).measurement for frame in video]
    for rate in 15, 25, 30:
        with Monitor() as monitor, (tmp_path / f"{rate}.jsonl").open("wb") as file:
            writer = LogWriter("an hour", Setup())
            for index in range(3600 * rate):
                state = monitor.replay(seen[index % len(seen)]._replace(time=index / rate))
                file.write(writer.line(state))
    contenders = {
        rate: process("-m", "edgedrowsy", "replay", tmp_path / f"{rate}.jsonl")
        for rate in (15, 25, 30)
    }
    times = race(benchmark, contenders, rounds=3, calls=1)
    report.add("replay of an hour, frames a second", times)
    for rate, time in times.items():
        report.goal(
            f"Replay over real time at {rate} a second", 3.6e6 / time["wall_ms"], at_least=1000
        )
