"""One word for a trip, and the order of trips."""

from edgedrowsy.analysis.results import Summary
from edgedrowsy.state import GRAVEST_FIRST, Alert

NO_ALERT = "no alert"
BLIND_SHARE = 0.1  # Of the driving. A trip that is unavailable for this long could hide anything.


def driving(summary: Summary) -> tuple[float, float]:
    """Seconds of driving, and those of them that were unavailable."""
    return sum(hour[2] for hour in summary["hours"]), sum(hour[3] for hour in summary["hours"])


def verdict(summary: Summary) -> tuple[str, float, int]:
    """The gravest alert, the seconds for which it held, and its place among verdicts."""
    alerts, (driving_s, blind_s) = summary["alerts"], driving(summary)
    raised = [a for a in GRAVEST_FIRST if alerts[a]["count"] and a is not Alert.UNAVAILABLE]
    is_blind = blind_s > BLIND_SHARE * driving_s or summary["perclos"] is None
    if raised and not (is_blind and raised[0] is Alert.DISTRACTED):
        return raised[0].value, alerts[raised[0]]["seconds"], 2 * GRAVEST_FIRST.index(raised[0])
    if is_blind:
        return Alert.UNAVAILABLE.value, blind_s, 2 * GRAVEST_FIRST.index(Alert.DISTRACTED) - 1
    if any(i["kind"] == Alert.UNAVAILABLE and not i["low_speed"] for i in summary["incidents"]):
        return Alert.UNAVAILABLE.value, blind_s, 2 * GRAVEST_FIRST.index(Alert.UNAVAILABLE)
    return NO_ALERT, 0.0, 2 * len(GRAVEST_FIRST)


def risk(summary: Summary) -> tuple:
    """The gravest sorts first."""
    _, seconds, place = verdict(summary)
    return place, -seconds, -(summary["perclos"] or 0), summary["name"]
