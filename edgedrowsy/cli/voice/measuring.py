"""`voice features` and `voice compare`: the commands that need no labels."""

import argparse

from edgedrowsy import voice
from edgedrowsy.cli.voice import common
from edgedrowsy.errors import AudioError
from edgedrowsy.io.markdown import markdown
from edgedrowsy.voice.recording import Recording, each


def features(arguments: argparse.Namespace) -> int:
    recordings = common.recordings_in(arguments.files, arguments.text)
    if arguments.frames and (len(recordings) > 1 or arguments.frames.suffix.lower() != ".csv"):
        raise ValueError("--frames takes the name of a .csv file, for one recording")
    if arguments.frames and arguments.frames.is_file():
        with arguments.frames.open("rb") as file:
            if file.read(7) not in (b"", b"time_s,"):
                raise ValueError(f"{arguments.frames} holds no frames, and would be overwritten")
    if not arguments.text and not arguments.recognisers:  # A corpus's texts alone ask for no model.
        recordings = [Recording(recording.path) for recording in recordings]
    options = common.given(arguments, "recognisers", "language")
    cache = common.cache_for(arguments, len(recordings) > 1)
    rows: list[tuple[str, dict[str, float]]] = []

    def measure(recording: Recording) -> tuple[str, dict[str, float]]:
        return str(recording.path), voice.features(recording, cache=cache, **options)

    try:
        with common.stages() as progress:
            rows.extend(each(recordings, measure, "features", progress))
    except AudioError as error:
        common.tell(error)
    if arguments.frames and rows:
        import pandas as pd

        table = pd.DataFrame(voice.frame_features(recordings[0], cache=cache), copy=False)
        table.to_csv(arguments.frames, index=False)
    for file, values in rows:
        if arguments.json:
            common.print_json({"file": file, **values})
        else:
            common.print_values({file: values})
    return int(len(rows) < len(recordings))


def compare(arguments: argparse.Namespace) -> int:
    rested = common.recordings_in(arguments.rested, arguments.text)
    options = common.given(arguments, "recognisers", "language", "cache")
    with common.stages() as progress:
        recording = Recording(arguments.file, text=arguments.text)
        differences = voice.compare(recording, rested, progress=progress, **options)
    if arguments.json:
        measures = {name: difference._asdict() for name, difference in differences.items()}
        common.print_json({"file": str(arguments.file), "measures": measures})
        return 0
    rows = [["Measure", "This recording", "Rested mean", "Rested SD", "Difference, SD"]]
    rows += [
        [name, *map(common.shown, values), "no spread" if z is None else f"{z:+.1f}"]
        for name, (*values, z) in differences.items()
    ]
    print(markdown(rows))
    print("\nThis is no verdict: a cold, a mood, another text or microphone also moves these.")
    return 0
