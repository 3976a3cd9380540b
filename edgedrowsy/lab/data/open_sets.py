"""The public sets behind the open model, by their folders, with their terms as stated."""

from pathlib import Path

from edgedrowsy.errors import DataError
from edgedrowsy.lab.data import sources
from edgedrowsy.runtime.provenance import Source

_CC_BY = "CC BY 4.0 (creativecommons.org/licenses/by/4.0); we cropped, altered and trained on it"
MESH = Source("MediaPipe Face Mesh, as a labeller", "Google LLC", "Apache-2.0", True)
SETS = {
    "fairface": Source(
        "FairFace", "Kimmo Kärkkäinen and Jungseock Joo, github.com/joojs/fairface", _CC_BY, True
    ),
    "frl": Source(
        "Face Research Lab London Set",
        "Lisa DeBruine and Benedict Jones, 2017, doi.org/10.6084/m9.figshare.5047666.v5",
        _CC_BY,
        True,
    ),
    "portraits": Source(
        "Portraits of members of the US Congress",
        "Congressional Pictorial Directory",
        "public domain",
        True,
    ),
    "panoramas": Source("Poly Haven panoramas", "polyhaven.com", "CC0", True),
    "backgrounds/clothing": Source("clothing-dataset-small", "Alexey Grigorev", "CC0", True),
    "backgrounds/hands": Source("Sign Language Digits Dataset", "Arda Mavi", "Apache-2.0", True),
    "heads": Source(
        "ICT-FaceKit",
        "Li et al.; copyright 2020 USC Institute for Creative Technologies",
        "MIT",
        True,
    ),
}


def of(data: Path, *names: str) -> list[Source]:
    """A folder that is not listed here speaks for itself."""
    known = ([SETS[name]] if name in SETS else sources.read(data / name) for name in names)
    return [source for some in known for source in some]


def require(data: Path) -> None:
    if missing := [name for name in SETS if not (data / name).is_dir()]:
        raise DataError(f"{data} lacks {', '.join(missing)}; docs/open.md lists the sets")
