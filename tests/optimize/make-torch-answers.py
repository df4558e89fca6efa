"""Writes torch-answers.json: where PyTorch's optimizers and schedulers take a linear model on torch-rows.csv.

Each case is the options of `fitline descend`, and the same descent written as a PyTorch loop.
"""

import csv
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import optim
from torch.nn import functional
from torch.optim import lr_scheduler

HERE = Path(__file__).parent
STEPS = 25
torch.set_default_dtype(torch.float64)
with open(HERE / "torch-rows.csv") as file:
    ROWS = list(csv.DictReader(file))
COLUMNS = {name: torch.tensor([float(row[name]) for row in ROWS]) for name in ROWS[0]}
LOSSES = {
    "mse": lambda p, y: functional.mse_loss(p, y, reduction="none"),
    "mae": lambda p, y: functional.l1_loss(p, y, reduction="none"),
    "log-loss": lambda p, y: functional.binary_cross_entropy_with_logits(p, y, reduction="none"),
}


def train(
    optimizer: Callable[..., optim.Optimizer],
    *,
    scheduler: Callable[..., Any] | None = None,
    loss: str = "mse",
    batch: int = len(ROWS),
    weighted: bool = False,
    scaled: bool = False,
    ridge: float = 0,
    lasso: float = 0,
    **settings: Any,  # noqa: ANN401
) -> list[float]:
    x = torch.stack([COLUMNS["a"], COLUMNS["b"]], 1)
    y = COLUMNS["passed" if loss == "log-loss" else "y"]
    weights = COLUMNS["w"] / COLUMNS["w"].mean() if weighted else torch.ones(len(y))
    means, deviations = torch.zeros(2), torch.ones(2)
    if scaled:
        means = weights @ x / len(y)
        deviations = (weights @ (x - means).square() / len(y)).sqrt()
    x = (x - means) / deviations
    point = torch.zeros(3, requires_grad=True)
    rule = optimizer([point], **settings)
    schedule = scheduler(rule) if scheduler else None
    for _ in range(STEPS):
        for rows in torch.arange(len(y)).split(batch):
            rule.zero_grad()
            slopes = point[1:] / deviations
            cost = (weights[rows] * LOSSES[loss](point[0] + x[rows] @ point[1:], y[rows])).mean()
            (cost + ridge / 2 * slopes.square().sum() + lasso * slopes.abs().sum()).backward()
            rule.step()
        if schedule:
            schedule.step()
    slopes = point[1:] / deviations
    return [(point[0] - means @ slopes).item(), *slopes.tolist()]


def step(rule: optim.Optimizer) -> lr_scheduler.LRScheduler:
    return lr_scheduler.StepLR(rule, step_size=10)


def halving(rule: optim.Optimizer) -> lr_scheduler.LRScheduler:
    return lr_scheduler.StepLR(rule, step_size=4, gamma=0.5)


def exponential(rule: optim.Optimizer) -> lr_scheduler.LRScheduler:
    return lr_scheduler.ExponentialLR(rule, gamma=0.9)


def cosine(rule: optim.Optimizer) -> lr_scheduler.LRScheduler:
    return lr_scheduler.CosineAnnealingLR(rule, T_max=STEPS)


def short_cosine(rule: optim.Optimizer) -> lr_scheduler.LRScheduler:
    return lr_scheduler.CosineAnnealingLR(rule, T_max=10, eta_min=0.001)


BATCHES = "--batch 5 --in-order"
EVERYTHING = f"--standardize --weights w {BATCHES}"
CASES = {
    "--rate 0.01": train(optim.SGD, lr=0.01),
    "--rate 0.01 --momentum 0.9": train(optim.SGD, lr=0.01, momentum=0.9),
    "--rate 0.01 --momentum 0.9 --nesterov": train(optim.SGD, lr=0.01, momentum=0.9, nesterov=True),
    "--method adagrad --rate 0.3": train(optim.Adagrad, lr=0.3),
    "--method rmsprop --rate 0.02": train(optim.RMSprop, lr=0.02),
    "--method rmsprop --rate 0.02 --momentum 0.5": train(optim.RMSprop, lr=0.02, momentum=0.5),
    "--method adam --rate 0.1": train(optim.Adam, lr=0.1),
    "--method adam --rate 0.1 --momentum 0.7": train(optim.Adam, lr=0.1, betas=(0.7, 0.999)),
    "--method sgd --in-order --rate 0.002": train(optim.SGD, lr=0.002, batch=1),
    f"--method adam --rate 0.05 {BATCHES}": train(optim.Adam, lr=0.05, batch=5),
    "--rate 0.01 --schedule step --period 10": train(optim.SGD, lr=0.01, scheduler=step),
    "--rate 0.01 --momentum 0.8 --schedule step --period 4 --gamma 0.5": train(
        optim.SGD, lr=0.01, momentum=0.8, scheduler=halving
    ),
    "--method adam --rate 0.3 --schedule exponential --gamma 0.9": train(
        optim.Adam, lr=0.3, scheduler=exponential
    ),
    "--rate 0.01 --schedule cosine": train(optim.SGD, lr=0.01, scheduler=cosine),
    "--rate 0.01 --schedule cosine --period 10 --min-rate 0.001": train(
        optim.SGD, lr=0.01, scheduler=short_cosine
    ),
    f"--rate 0.01 --schedule cosine {BATCHES}": train(optim.SGD, lr=0.01, batch=5, scheduler=cosine),
    "--rate 0.1 --momentum 0.5 --standardize": train(optim.SGD, lr=0.1, momentum=0.5, scaled=True),
    f"--method adam --rate 0.1 --standardize {BATCHES}": train(optim.Adam, lr=0.1, batch=5, scaled=True),
    "--rate 0.01 --weights w": train(optim.SGD, lr=0.01, weighted=True),
    f"--rate 0.005 --weights w {BATCHES}": train(optim.SGD, lr=0.005, batch=5, weighted=True),
    "--rate 0.01 --cost mae --weights w": train(optim.SGD, lr=0.01, loss="mae", weighted=True),
    "--rate 0.01 --penalty lasso --lambda 2": train(optim.SGD, lr=0.01, lasso=2),
    f"--rate 0.05 --penalty elastic-net --lambda 2 --l1-ratio 0.25 {EVERYTHING}": train(
        optim.SGD, lr=0.05, ridge=1.5, lasso=0.5, batch=5, scaled=True, weighted=True
    ),
    "--rate 0.1 --cost log-loss": train(optim.SGD, lr=0.1, loss="log-loss"),
    f"--method adam --rate 0.1 --cost log-loss --weights w --penalty ridge --lambda 0.1 {BATCHES}": train(
        optim.Adam, lr=0.1, loss="log-loss", ridge=0.1, batch=5, weighted=True
    ),
}
answers = {"torch": torch.__version__, "steps": STEPS, "points": CASES}
(HERE / "torch-answers.json").write_text(json.dumps(answers, indent=1) + "\n")
