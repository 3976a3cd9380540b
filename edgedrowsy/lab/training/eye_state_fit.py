"""Trains the eye state net on spells put together from a look and a movement."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from edgedrowsy.driver.eye_state import STATES
from edgedrowsy.errors import DataError
from edgedrowsy.lab.data import photos
from edgedrowsy.lab.training.job import Job
from edgedrowsy.lab.training.spells import Examples, Observer
from edgedrowsy.runtime import model_folder, provenance

# For each state, its weight among spells of low lids, and what the face does in it. Sleepers are
# rarer than this, but missing one costs more. People read in silence, and a few sleepers mutter.
_MIX = {
    "open": (0.02, {"still": 0.3, "talking": 0.7}),
    "lowered": (0.33, {"still": 0.1, "talking": 0.9}),
    "narrowed": (0.15, {"still": 0.06, "talking": 0.54, "yawning": 0.4}),
    "shut": (0.5, {"still": 0.995, "talking": 0.005}),
}
_STEPS, _BATCH = 2500, 2000
_SLACKEST_JAW, _LEAST_YAWN = 0.11, 0.135  # The lips' gap, in face heights.
_LOOKS_NOISE = 0.15  # Those of the examples are few, and an unseen face may be misread.


def _net(inputs: int, hidden: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.Tanh(), nn.Linear(hidden, len(STATES)))


def _widened(pools: dict[str, Tensor]) -> dict[str, Tensor]:
    """Adds what films of a few people lack. The columns are those of `Spell.movement`."""
    still, yawning = pools["still"], pools["yawning"]
    slack, calm = (still[torch.randint(len(still), (len(still) // n,))] for n in (4, 6))
    slack[:, 0] = 10 * _SLACKEST_JAW * torch.rand(len(slack))
    # Where an encoder repeats a picture there is no noise, and the least jitter stands out from it.
    calm[:, 2:5] = -2.6 + torch.rand(len(calm), 3) * torch.tensor([2.2, 1.5, 1.0])
    calm[:, 5] = 2 * torch.rand(len(calm))
    wide = yawning[yawning[:, 0] > 10 * _LEAST_YAWN]
    return pools | {"still": torch.cat([still, slack, calm]), "yawning": wide}


def fit(looks: Examples, movements: Examples, seed: int) -> dict[str, list]:
    """The weights, as `EyeStateNet` takes them."""
    kinds = {kind for _, shares in _MIX.values() for kind in shares}
    if missing := (_MIX.keys() - looks.keys()) | (kinds - movements.keys()):
        raise DataError(f"the data has no examples of: {', '.join(sorted(missing))}")
    torch.manual_seed(seed)
    pools = {name: torch.tensor(rows) for name, rows in (looks | movements).items()}
    if not len((pools := _widened(pools))["yawning"]):
        raise DataError("the tracker sees no yawn in the data; train it on some first")
    nets = {"looks": _net(pools["shut"].shape[1], 6), "movement": _net(pools["still"].shape[1], 12)}
    optimiser = torch.optim.AdamW(nn.ModuleDict(nets).parameters(), 0.02, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, _STEPS)
    parts = [
        (state, kind, round(_BATCH * weight * share))
        for state, (weight, shares) in _MIX.items()
        for kind, share in shares.items()
    ]
    labels = torch.tensor([STATES.index(state) for state, _, n in parts for _ in range(n)])

    def draw(name: str, count: int) -> Tensor:
        return pools[name][torch.randint(len(pools[name]), (count,))]

    for _ in range(_STEPS):
        looked = torch.cat([draw(state, n) for state, _, n in parts])
        logits = nets["looks"](looked + _LOOKS_NOISE * torch.randn_like(looked))
        logits = logits + nets["movement"](torch.cat([draw(kind, n) for _, kind, n in parts]))
        optimiser.zero_grad()
        functional.cross_entropy(logits, labels).backward()
        optimiser.step()
        schedule.step()
    return {
        name: [p.detach().double().round(decimals=4).tolist() for p in net.parameters()]
        for name, net in nets.items()
    }


def train(job: Job) -> None:
    """Fits it to the folder's own image nets, and stores it in the eye net's manifest."""
    record = provenance.read(job.output, "eyelids")
    record = record.adding(provenance.read(job.output, "tracker").sources)
    sets = *photos.set_names(job.data), "scenes", "heads", *job.present("footage")
    record, observer = job.admit(sets, record), Observer(job.data, job.output, job.seed)
    weights = fit(observer.looks(), observer.movements(), job.seed)
    model_folder.amend(job.output, "eyelids", {"eye_state": weights})
    provenance.write(job.output, "eyelids", record)
