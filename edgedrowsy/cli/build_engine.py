"""Compile the nets into TensorRT engines, for Monitor(backend="tensorrt")."""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

from edgedrowsy.cli import options
from edgedrowsy.cli.errors import report_errors
from edgedrowsy.runtime import model_folder
from edgedrowsy.runtime.backends.tensorrt import builder, store


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="edgedrowsy-build-engine", description=__doc__)
    profiles = builder.profiles()
    parser.add_argument(
        "--output",
        type=Path,
        metavar="DIR",
        help="default: ~/.cache/edgedrowsy/engines, where Monitor looks",
    )
    parser.add_argument(
        "--model", help="default, open, paper, or a model folder; if none: default and paper"
    )
    parser.add_argument(
        "--precision", choices=("fp32", "fp16"), default="fp32", help="default: fp32"
    )
    parser.add_argument(
        "--profile",
        choices=profiles,
        default="desktop",
        help="; ".join(f"{name}: up to {p.cameras} cameras" for name, p in profiles.items())
        + " (default: desktop)",
    )
    parser.add_argument(
        "--cameras",
        type=options.positive,
        help="the batch range's end, in cameras, instead of the profile's",
    )
    parser.add_argument("--device", type=int, default=0, help="the GPU to build for (default: 0)")
    chosen = parser.parse_args(arguments)
    profile = profiles[chosen.profile]
    return report_errors(
        parser.prog,
        lambda: _build(chosen, profile._replace(cameras=chosen.cameras or profile.cameras)),
    )


def _graphs(model: str) -> list[tuple[str, bytes]]:
    folder, names = model_folder.locate(model), (*model_folder.MODELS, "paper_eyelids")
    unexported = [folder / f"{name}.pt" for name in names if not model_folder.has(folder, name)]
    for checkpoint in filter(Path.exists, unexported):
        from edgedrowsy.lab.training.checkpoints import export_checkpoint

        export_checkpoint(checkpoint)
        print(f"Exported {checkpoint}")
    return model_folder.graphs(folder)


def _build(chosen: argparse.Namespace, profile: builder.Profile) -> int:
    engines = store.EngineStore(chosen.output)
    compiler = builder.EngineBuilder(engines, profile, chosen.precision, chosen.device)
    models = [chosen.model] if chosen.model else ["default", "paper"]
    graphs = dict.fromkeys(graph for model in models for graph in _graphs(model))
    print(
        f"Building with {compiler.version}, for {compiler.architecture} "
        f"and up to {profile.cameras} cameras"
    )
    for done, (name, graph) in enumerate(graphs, 1):
        print(f"[{done}/{len(graphs)}] {store.engine_file(name, graph)}", end=" ", flush=True)
        started, record = time.monotonic(), compiler.build(name, graph)
        print(
            f"{record.precision}, batch 1 to {record.max_batch}, {time.monotonic() - started:.1f} s"
        )
    print(f"The engines are in {engines.folder}")
    return 0
