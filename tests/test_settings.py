"""--config and --set."""

import pytest

from edgedrowsy import AlertSettings
from edgedrowsy.cli import configuring, main, parse
from edgedrowsy.io.setup import ALERT_SETTINGS, Setup

CONFIG = """
driver_region = [0, 0, 0.5, 1]
rotation = 90
sound = true
output = "reports"

[alerts]
microsleep_s = 1.5
sleep_s = 4
"""


@pytest.fixture
def config(tmp_path):
    (path := tmp_path / "truck.toml").write_text("\ufeff" + CONFIG.replace("\n", "\r\n"))
    return str(path)


def test_options_beat_set_which_beats_the_file(config):
    sets = [
        "--set",
        "sleep_s=5",
        "--set",
        "rotation=180",
        "--set=model=my model",
        "--set=sound=false",
    ]
    arguments = parse(["run", "0", "--rotation", "270", "--config", config, *sets])
    assert not arguments.sound
    assert configuring.setup_of(arguments) == Setup(
        model="my model",
        rotation=270,
        driver_region=(0, 0, 0.5, 1),
        settings=AlertSettings(microsleep_s=1.5, sleep_s=5),
    )


@pytest.mark.parametrize(
    "words", [["run", "0"], ["analyze", "a"], ["replay", "a"], ["score", "a", "--labels=b"]]
)
def test_one_file_serves_every_command(config, words):
    assert configuring.setup_of(parse([*words, "--config", config])).settings.sleep_s == 4


def test_every_alert_setting_is_reached_and_recorded():
    values = {name: 1.01 * getattr(AlertSettings(), name) for name in ALERT_SETTINGS}
    setup = configuring.setup_of(
        parse(["run", "0", *(f"--set={n}={v}" for n, v in values.items())])
    )
    assert setup.settings == AlertSettings(**values)
    assert Setup.from_dict(setup.to_dict()) == setup


@pytest.mark.parametrize(
    ("text", "pair", "cause"),
    [
        ("microsleep = 2", "sleep_s=3", "no setting 'microsleep'; did you mean microsleep_s?"),
        ("", "slep_s=3", "no setting 'slep_s'"),
        ("", "jobs=2", "run --set: there is no setting 'jobs'"),
        ("", "sleep_s", "has no value"),
        ("", "sleep_s=long", "sleep_s must be a number"),
        ("", "sleep_s=0.5", "microsleep_s <= sleep_s"),
        ("sound = 1", "sleep_s=3", "sound takes true or false"),
        ("driver_region = [0, 1]", "sleep_s=3", "driver_region takes 4 numbers"),
        ("sleep_s = 3,5", "sleep_s=3", "line 1"),
    ],
)
def test_a_wrong_setting_is_refused_by_name(tmp_path, capsys, text, pair, cause):
    (path := tmp_path / "truck.toml").write_text(text)
    assert main(["run", "missing.mp4", "--config", str(path), "--set", pair]) == 1
    assert cause in capsys.readouterr().err
