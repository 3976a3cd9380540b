"""The long run: cd tests && python -m simulator --hours 1000"""

import argparse
import os
import random
import sys
import traceback
from collections import Counter
from multiprocessing import Pool

from simulator import stories
from simulator.drive import RATES


def drive(seed):
    """Slow cameras come up more often, so that each rate gets about as many frames."""
    dice = random.Random(seed)
    frames, (rate,) = dice.random() < 0.5, dice.choices(RATES, [1 / rate for rate in RATES])
    beginning = dice.choice(stories.BEGINNINGS + stories.BEGINNINGS_WITH_FRAMES * frames)
    told = dice.choices(stories.STORIES + stories.STORIES_WITH_FRAMES * frames, k=10)
    try:
        return rate, stories.tell(seed, frames, rate, beginning, told).t / 3600, None
    except AssertionError:
        return rate, 0.0, f"seed {seed}, {rate} a second, {frames=}\n{traceback.format_exc()}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments, hours, drives, failures = parser.parse_args(), Counter(), 0, 0
    seeds = range(arguments.first_seed, arguments.first_seed + round(20 * arguments.hours) + 1)
    with Pool(arguments.jobs) as pool:
        for rate, driven, failure in pool.imap(drive, seeds):
            hours[rate] += driven
            drives, failures = drives + 1, failures + bool(failure)
            if failure:
                print(failure, flush=True)
            if hours.total() >= arguments.hours:
                break
    by_rate = ", ".join(f"{rate}: {hours[rate]:.0f}" for rate in sorted(hours))
    print(f"{failures} of {drives} drives failed, in {hours.total():.0f} hours ({by_rate})")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
