"""What a dash camera says in the names of its files and folders: when, and through which lens."""

import re
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import PurePath
from typing import NamedTuple

from edgedrowsy.errors import DataError
from edgedrowsy.io.moments import to_moment

_FIELDS = {"Y": r"\d{4}", "f": r"\d{1,6}", **dict.fromkeys("ymdHMS", r"\d\d")}
_USUAL = (
    re.compile(
        r"(?<!\d)(?P<Y>20\d\d)[-_.]?(?P<m>\d\d)[-_.]?(?P<d>\d\d)(?:[-_ t]{0,2}| at )"
        r"(?P<H>\d\d)[-_.:h]?(?P<M>\d\d)[-_.:m]?(?P<S>\d\d)(?:\.(?P<f>\d{1,6})|s)?"
        r"(?P<z>z(?![a-z])|\+[01]\d:?[0-5]\d)?(?!\d)(?=[^/]*$)"
    ),
    # Nextbase's. In any other shape, a year of two digits could be the day.
    re.compile(
        r"(?<=/)(?P<y>\d\d)(?P<m>\d\d)(?P<d>\d\d)_(?P<H>\d\d)(?P<M>\d\d)(?P<S>\d\d)"
        r"(?=_\d{3}_[frb][hl]$)"
    ),
)
CABIN = frozenset({"i", "inside", "interior", "cabin", "cab", "driver", "dms"})
_LENS_WORDS = "|".join(sorted(CABIN - {"i"})) + "|front|road|rear|back|outside|left|right"
_LENS_FOLDER = rf"({_LENS_WORDS})(?:[-_ ]?cam(?:era)?)?"
_LENS = re.compile(rf"(?<![a-z])({_LENS_WORDS}|(?:ch|cam)\d\d?)(?:[-_]?cam(?:era)?)?(?![a-z0-9])")
# One camera's files also differ in a counter, and in why they were kept: normal, event, parked.
_COUNTER = re.compile(r"^(?:[-_ ]+\d{3,}(?!\d))+")
_LETTERS = re.compile(r"^[-_ ]*(?:[nepmt][-_]?)?([frbiacd][hl]?)?$")
_REASON = re.compile(r"(?<![a-z])(no|ev|pa|rec|evt|man|norm|emer|normal|event)(?=[-_]?$)")
_FILING = re.compile(
    r"ro|gps|rec|normal|events?|evt|emr|(cont|evt|manual)_rec|protected|locked"
    rf"|20\d\d-[01]\d|20\d\d[-_.]?[01]\d[-_.]?[0-3]\d([-_ t]\d\d([-_]?\d\d)*)?|{_LENS_FOLDER}"
)


class Named(NamedTuple):
    start: datetime | None
    place: tuple[str, ...]  # The folders, less those in which one camera files its recordings.
    label: str  # What is left of the file's name, which may tell one vehicle from another.
    lens: str

    @property
    def rig(self) -> tuple[tuple[str, ...], str]:
        """The same for all the lenses of one vehicle."""
        return self.place, self.label


@cache
def compile_pattern(pattern: str) -> re.Pattern[str]:
    """From one such as `%d.%m.%Y %H-%M-%S`."""
    fields = re.findall(r"%(.?)", pattern)
    if "".join(sorted(fields)).replace("f", "", 1) not in ("HMSYdm", "HMSdmy", "HMYdm", "HMdmy"):
        raise DataError(
            "--time-pattern needs %Y or %y, %m, %d, %H and %M, each once, and may have %S and %f"
        )
    pieces = re.split(r"%(.)", pattern)
    pieces[::2] = (re.escape(piece.lower()).replace(r"\*", ".*?") for piece in pieces[::2])
    pieces[1::2] = (f"(?P<{field}>{_FIELDS[field]})" for field in fields)
    return re.compile(rf"(?<!\d){''.join(pieces)}(?!\d)")


def _moment(parts: dict[str, str | None]) -> datetime:
    year, second = parts.get("Y") or f"20{parts['y']}", parts.get("S") or "00"
    clock = f"{parts['H']}:{parts['M']}:{second}.{parts.get('f') or 0}{parts.get('z') or ''}"
    return to_moment(f"{year}-{parts['m']}-{parts['d']}T{clock.upper()}", "name")


def is_filing(folder: str) -> bool:
    """Whether its name says only when, why or through which lens its files were recorded."""
    return bool(_FILING.fullmatch(folder.lower()))


def _split(text: str, pattern: str | None) -> tuple[datetime | None, str, str]:
    """The time in a path, and what stands before and after it, or else around its last number."""
    for form in (*([compile_pattern(pattern)] if pattern else []), *_USUAL):
        if found := form.search(text):
            with suppress(DataError):  # Digits that are no date.
                return _moment(found.groupdict()), text[: found.start()], text[found.end() :]
    numbered = re.fullmatch(r"(.*?)\d+([^\d/]*)", text)
    return (None, numbered[1], numbered[2]) if numbered else (None, text, "")


def read_name(path: PurePath, pattern: str | None = None) -> Named:
    """Of a full path. A `pattern` is tried first, and may reach into the folders."""
    text = path.with_suffix("").as_posix().lower()
    start, before, rest = _split(text, pattern)
    folders = path.parts[: len(path.parts) - 1 - text.count("/", len(before))]
    letters = _LETTERS.match(rest := _COUNTER.sub("", rest))
    label = f"{_REASON.sub('', before.rpartition('/')[2])}|{'' if letters else rest}"
    lenses = [
        *(found[1] for f in folders[-2:] if (found := re.fullmatch(_LENS_FOLDER, f.lower()))),
        *_LENS.findall(label),
        *([letters[1]] if letters and letters[1] else []),
    ]
    return Named(
        start,
        tuple(folder for folder in folders if not is_filing(folder)),
        re.sub(r"[\W_]+", " ", _LENS.sub("", label)).strip(),
        " ".join(lenses),
    )
