"""The options that decide a drive's result. Every output records them, as plain values."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any, NamedTuple

from edgedrowsy.alerts.settings import AlertSettings
from edgedrowsy.driver.calibration import Calibration
from edgedrowsy.errors import DataError

ALERT_SETTINGS = tuple(field.name for field in fields(AlertSettings))


class Setup(NamedTuple):
    """`Monitor(**setup._asdict())`."""

    model: str = "default"
    backend: str = "cpu"
    face_stage: str = "default"
    device: int | None = None
    engines: str | None = None
    rotation: int = 0
    driver_region: tuple[float, ...] | None = None
    driver_side: str | None = None
    calibration: Calibration | None = None  # As it stood at the start.
    settings: AlertSettings = AlertSettings()

    def to_dict(self) -> dict[str, Any]:
        """Flat, under the names that `--set` takes."""
        plain = self._asdict() | asdict(self.settings)
        del plain["settings"]
        return plain | {"calibration": self.calibration and self.calibration.to_dict()}

    @classmethod
    def from_dict(cls, plain: Mapping[str, Any]) -> "Setup":
        options = {name: value for name, value in plain.items() if name not in ALERT_SETTINGS}
        if unknown := options.keys() - cls._fields:
            raise DataError(f"the setting {min(unknown)!r} needs a later edgedrowsy")
        if options.get("calibration") is not None:
            options["calibration"] = Calibration.from_dict(options["calibration"])
        if options.get("driver_region") is not None:
            options["driver_region"] = tuple(options["driver_region"])
        alerts = {name: plain[name] for name in ALERT_SETTINGS if name in plain}
        return cls(**options, settings=AlertSettings(**alerts))

    def changes(self) -> str:
        """For people: how it differs from the defaults."""
        usual, plain = Setup().to_dict(), self.to_dict()
        changed = (
            "a stored calibration" if name == "calibration" else f"{name}={value}"
            for name, value in plain.items()
            if value != usual[name]
        )
        return ", ".join(changed) or "the defaults"

    def without_pixels(self) -> dict[str, Any]:
        """What a `Monitor` needs to judge measurements, on any machine."""
        return {"model": self.model, "calibration": self.calibration, "settings": self.settings}
