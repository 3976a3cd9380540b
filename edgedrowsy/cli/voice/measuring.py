"""`voice features` and `voice compare`: the commands that need no labels."""

import argparse
import warnings

from edgedrowsy import voice
from edgedrowsy.cli.voice import common
from edgedrowsy.errors import AudioError
from edgedrowsy.io.markdown import markdown
from edgedrowsy.voice.comparison import ENOUGH_RESTED, TOO_FEW, Difference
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
    with common.stages() as progress, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", voice.ChannelWarning)
        recording = Recording(arguments.file, text=arguments.text)
        differences = voice.compare(recording, rested, progress=progress, **options)
    cautions = [str(w.message) for w in caught if w.category is voice.ChannelWarning]
    if arguments.json:
        measures = {name: difference._asdict() for name, difference in differences.items()}
        common.print_json({"file": str(arguments.file), "measures": measures, "warnings": cautions})
    else:
        _print_differences(differences)
    for caution in cautions:
        common.tell(f"Warning: {caution}.")
    return 0


def _print_differences(differences: dict[str, Difference]) -> None:
    shown = common.shown
    rows = [["Measure", "This recording", "Rested mean", "Rested range, 95%", "Finding"]]
    for name, d in differences.items():
        usual = "" if d.low is None else f"{shown(d.low)} to {shown(d.high)}"
        rows.append([name, shown(d.value), shown(d.rested_mean), usual, d.finding])
    print(markdown(rows), end="\n\n")
    if any(difference.finding == TOO_FEW for difference in differences.values()):
        print(f"So few rested recordings show only a gross change; give {ENOUGH_RESTED} or more.")
    print("One measure in twenty lies outside its range by chance.")
    print("This is no verdict: a cold, a mood, another text or microphone also moves these.")
