"""Judge a --jsonl log or a drive's report folder again, without pixels."""

import argparse
from contextlib import ExitStack, closing

from edgedrowsy.cli import configuring, options, output_files, outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "log", type=options.local_path, metavar="LOG", help="its settings hold unless changed"
    )
    options.add_judging(parser)
    options.add_reading(parser, "fps", "columns")
    outputs.add_jsonl(parser)
    configuring.add_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    from edgedrowsy.analysis.recordings import Recording
    from edgedrowsy.cli.summary import Summary, open_console

    log, configured = arguments.log, [arguments.config, arguments.calibration]
    inputs = list(log.iterdir()) if log.is_dir() else [log]
    output_files.refuse_shared_files([*inputs, *configured, arguments.jsonl])
    recording = Recording(log, configuring.reading_of(arguments), is_log=True)
    if recording.has_pixels:
        raise ValueError(f"{recording.source} is a video: use run, with --jsonl to make its log")
    setup = configuring.setup_of(arguments, recording.setup)
    console, summary = open_console(arguments.jsonl), Summary(setup)
    if not recording.exact:
        console.print("Release 0.1.0 kept no speed, mouth or settings, so these are missing.")
    with ExitStack() as stack:
        writer = arguments.jsonl and stack.enter_context(
            closing(output_files.LogFile(arguments.jsonl, recording.source, setup))
        )
        for state in recording.states(setup):
            if writer:
                writer.write(state)
            for line in summary.add(state):
                console.print(line)
    console.print(summary.render(recording.source, recording.warning))
    return 0
