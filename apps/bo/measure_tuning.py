"""Measures the optimiser on mixed spaces, and on a table of runs of many experiments, beside its peers.

    python measure_tuning.py mixed
    python measure_tuning.py table hpo_svm.csv.gz --task dataset --target accuracy \\
        --settings c gamma degree kernel

It needs tanml, pandas, SciPy and Optuna.
"""

import argparse
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import optuna
import pandas as pd
import tanml
from scipy.stats import sem, t

Run = dict[str, Any]
Bounds = Mapping[str, tuple[Any, ...]]
Loss = Callable[[Run], float]


def interval(values: Any) -> str:
    """The mean, with its 95 % interval."""
    return f"{np.mean(values):.4f} ± {t.ppf(0.975, len(values) - 1) * sem(values):.4f}"


def tanml_losses(bounds: Bounds, loss: Loss, runs: int, batch: int = 1, **options: Any) -> list[float]:
    optimizer = tanml.Optimizer(bounds, **options)
    for _ in range(runs // batch):
        for run in optimizer.ask(batch):
            optimizer.tell(run, loss(run))
    return [value for _, value in optimizer.runs]


def optuna_losses(bounds: Bounds, loss: Loss, runs: int, sampler: Any) -> list[float]:
    def draw(trial: Any, name: str, kind: Any, *rest: Any) -> Any:
        if kind == "choice":
            return trial.suggest_categorical(name, *rest)
        if kind == "int":
            return trial.suggest_int(name, *rest)
        return (
            trial.suggest_float(name, *rest, log=True)
            if kind == "log"
            else trial.suggest_float(name, kind, *rest)
        )

    study = optuna.create_study(sampler=sampler)
    study.optimize(lambda trial: loss({name: draw(trial, name, *own) for name, own in bounds.items()}), runs)
    return [trial.values[0] for trial in study.trials]


def boosting(run: Run) -> float:
    """Like a boosted model's error: the best rate falls as the trees grow in number. The least is 0."""
    steps = math.log10(run["rate"] * run["trees"] / 20)
    excess = {"gbdt": 0, "dart": 0.15, "goss": 0.4}[run["booster"]]
    return steps**2 / 2 + math.log(run["leaves"] / 24) ** 2 / 3 + math.log(500 / run["trees"]) / 10 + excess


def reaction(run: Run) -> float:
    """The yield that is lost, where each solvent has a best heat of its own. The least is 0."""
    peak, heat = {"water": (0.6, 85), "ethanol": (0.8, 60), "acetone": (1, 45), "toluene": (0.5, 100)}[
        run["solvent"]
    ]
    misfit = ((run["heat"] - heat) / 30) ** 2 + (math.log10(run["dose"] / 0.3) / 1.5) ** 2
    return 1 - peak * math.exp(-misfit - ((run["passes"] - 3) / 4) ** 2) * (1 if run["stirred"] else 0.8)


MIXED: dict[Loss, Bounds] = {
    boosting: {
        "rate": ("log", 1e-4, 1),
        "trees": ("int", 10, 500),
        "leaves": ("int", 2, 128),
        "booster": ("choice", ["dart", "gbdt", "goss"]),
    },
    reaction: {
        "heat": (20, 120),
        "dose": ("log", 0.01, 10),
        "passes": ("int", 1, 8),
        "solvent": ("choice", ["water", "ethanol", "acetone", "toluene"]),
        "stirred": ("choice", [False, True]),
    },
}


def measure_mixed(flags: argparse.Namespace) -> None:
    print("space,method,least loss,less that of random search")
    for loss, bounds in MIXED.items():
        least = pd.DataFrame(
            {
                "random": min(optuna_losses(bounds, loss, flags.runs, optuna.samplers.RandomSampler(seed))),
                "TPE": min(optuna_losses(bounds, loss, flags.runs, optuna.samplers.TPESampler(seed=seed))),
                "one at a time": min(tanml_losses(bounds, loss, flags.runs, seed=seed)),
                "batches of 4": min(tanml_losses(bounds, loss, flags.runs, batch=4, seed=seed)),
            }
            for seed in range(flags.seeds)
        )
        for method, values in least.items():
            print(
                f"{loss.__name__},{method},{values.mean():.4f},{interval(values - least.random)}", flush=True
            )


def nearest_run(bounds: Bounds, x: pd.DataFrame, losses: Any) -> Loss:
    """Among the runs with the same options, by the distance in units of each bound's length."""

    def loss(run: Run) -> float:
        distances = sum(
            len(bounds) * (x[name] != run[name])
            if first == "choice"
            else ((x[name] - run[name]) / (last - first)) ** 2
            for name, (first, last) in bounds.items()
        )
        return float(losses[np.argmin(distances)])

    return loss


def measure_table(flags: argparse.Namespace) -> None:
    """Leaves each experiment out in turn. All must have the same runs. The target is maximised."""
    table = pd.read_csv(flags.file).pivot(index=flags.settings, columns=flags.task, values=flags.target)
    regrets = (table.max() - table) / (table.max() - table.min())
    x = table.index.to_frame(index=False)
    bounds = {
        str(name): (column.min(), column.max())
        if column.dtype.kind in "if"
        else ("choice", sorted(set(column)))
        for name, column in x.items()
    }
    rows = []
    for number, task in enumerate(table):
        own = regrets[task].to_numpy()
        loss = nearest_run(bounds, x, own)
        others = table.drop(columns=task)
        earlier = {name: (x, -column) for name, column in others.items()}
        by_rank = np.argsort(others.rank(ascending=False).mean(axis=1).to_numpy(), kind="stable")
        for seed in range(number * flags.seeds, (number + 1) * flags.seeds):
            early_tpe = optuna.samplers.TPESampler(n_startup_trials=len(bounds), seed=seed)
            curves = {
                "with the others": tanml_losses(bounds, loss, flags.runs, auxiliary=earlier, seed=seed),
                "plain": tanml_losses(bounds, loss, flags.runs, seed=seed),
                "TPE": optuna_losses(bounds, loss, flags.runs, optuna.samplers.TPESampler(seed=seed)),
                "TPE started early": optuna_losses(bounds, loss, flags.runs, early_tpe),
                "random": optuna_losses(bounds, loss, flags.runs, optuna.samplers.RandomSampler(seed)),
                "random rows": list(np.random.default_rng(seed).permutation(own)[: flags.runs]),
                "by mean rank": list(own[by_rank[: flags.runs]]),
            }
            rows += [(name, task, *np.minimum.accumulate(curve)) for name, curve in curves.items()]

    steps = list(range(1, flags.runs + 1))
    means = (
        pd.DataFrame(rows, columns=["method", "task", *steps]).groupby(["method", "task"], sort=False).mean()
    )
    shown = [step for step in steps if step in (1, 3, 5) or step % 10 == 0]
    print("method", *(f"after {step}" for step in shown), sep=",")
    for method, own_means in means.groupby("method", sort=False):
        print(method, *(interval(own_means[step]) for step in shown), sep=",")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    mixed, table = commands.add_parser("mixed"), commands.add_parser("table")
    for command, measure, runs, seeds in ((mixed, measure_mixed, 32, 20), (table, measure_table, 10, 3)):
        command.set_defaults(measure=measure)
        command.add_argument("--runs", type=int, default=runs)
        command.add_argument("--seeds", type=int, default=seeds)
    table.add_argument("file")
    table.add_argument("--task", required=True)
    table.add_argument("--target", required=True)
    table.add_argument("--settings", nargs="+", required=True)
    flags = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    flags.measure(flags)


if __name__ == "__main__":
    main()
