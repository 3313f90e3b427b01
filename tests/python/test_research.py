"""The algorithms on arrays, and the optimiser."""

import pickle

import numpy as np
import pandas as pd
import pytest
import tanml


def lines(tasks, seed=0):
    """y = slope x, with 5 support and 5 query points."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, (tasks, 10, 1))
    y = rng.normal(size=(tasks, 1)) * x[..., 0]
    return x[:, :5], y[:, :5], x[:, 5:], y[:, 5:]


def test_maml_on_a_linear_predictor_takes_the_gradient_step_of_its_formula():
    learner = tanml.train_learner(
        *lines(8), algorithm="maml", hidden=[], inner_rate=0.3, iterations=5, precision="float64"
    )
    x, y, query_x, _ = lines(3, seed=1)
    weight, bias = learner.parameters["theta0.0"]
    errors = weight * x[..., 0] + bias - y
    weights, biases = weight - 0.3 * 2 * (errors * x[..., 0]).mean(1), bias - 0.3 * 2 * errors.mean(1)
    np.testing.assert_allclose(learner.adapt(x, y)[0], np.column_stack([weights, biases]), rtol=1e-12)
    np.testing.assert_allclose(
        learner.predict(x, y, query_x), weights[:, None] * query_x[..., 0] + biases[:, None], rtol=1e-10
    )


@pytest.mark.parametrize(
    "algorithm", ["maml", "meta-sgd", "generalized-meta-sgd", "tanml", "reptile", "anil", "imaml"]
)
def test_each_algorithm_learns_to_adapt(algorithm):
    steps = {"inner_rate": 0.1} if algorithm in ("maml", "reptile", "anil", "imaml") else {}
    learner = tanml.train_learner(*lines(64), algorithm=algorithm, iterations=2000, **steps)
    *given, truth = lines(200, seed=1)
    assert np.mean((learner.predict(*given) - truth) ** 2) < 0.6 * np.mean(truth**2)


def test_tasks_may_differ_in_size_and_have_classes():
    x, y, query_x, query_y = ([task[: 2 + i % 4] for i, task in enumerate(array)] for array in lines(20))
    labels, query_labels = ([(task > 0).astype(int) for task in part] for part in (y, query_y))
    learner = tanml.train_learner(x, labels, query_x, query_labels, classes=2, iterations=10)
    logits = pickle.loads(pickle.dumps(learner)).predict(x, labels, query_x)
    assert [own.shape for own in logits] == [(len(task), 2) for task in query_x]
    np.testing.assert_array_equal(logits[3], learner.predict(x, labels, query_x)[3])
    np.testing.assert_allclose(np.diag(learner.similarity(x, labels)[0]), 1, rtol=1e-5)


@pytest.mark.parametrize(
    ("place", "change", "message"),
    [
        (0, lambda x: x[..., 0], "x needs the shape"),
        (0, lambda x: x[:0], "x has 0 tasks"),
        (0, lambda x: x * np.nan, "x is nan"),
        (0, lambda x: x.astype(str), "x must hold real numbers"),
        (0, lambda x: None, "x must hold real numbers"),
        (1, lambda y: y[1:], "y has 7 tasks, but needs 8"),
        (1, lambda y: y[:, 1:], "support points of training task 0"),
        (2, lambda x: np.tile(x, 2), "query points of training task 0"),
        (3, lambda y: np.stack([y, y], 2), "query_y needs the shape"),
    ],
)
def test_a_wrong_array_is_named(place, change, message):
    arrays = list(lines(8))
    arrays[place] = change(arrays[place])
    with pytest.raises((tanml.Error, TypeError), match=message):
        tanml.train_learner(*arrays, iterations=1)


def test_training_on_arrays_can_be_stopped():
    def stop(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tanml.train_learner(*lines(8), iterations=16_000_000, progress=stop)


def test_the_optimiser_finds_a_maximum_and_survives_pickling():
    optimizer = tanml.Optimizer({"heat": (0, 10), "time": (-1, 1)}, maximize=True)
    assert optimizer.best is None
    optimizer.tell({"heat": 0, "time": -1}, None)
    for _ in range(20):
        point = optimizer.ask()
        optimizer.tell(point, -((point["heat"] - 7) ** 2) / 25 - point["time"] ** 2)
    assert optimizer.best[0] == pytest.approx({"heat": 7, "time": 0}, abs=0.3)
    assert pickle.loads(pickle.dumps(optimizer)).ask() == optimizer.ask()


def test_the_optimiser_matches_settings_by_name():
    optimizer = tanml.Optimizer({"a": (0, 1), "b": (0, 1)})
    optimizer.tell(pd.Series({"b": 0.9, "a": 0.1}), 3)
    assert optimizer.runs == [({"a": 0.1, "b": 0.9}, 3)]


def test_the_optimiser_takes_lists_and_auxiliary_runs():
    x = np.linspace(0, 1, 20)[:, None]
    optimizer = tanml.Optimizer([(0, 1)], auxiliary=(x, (x[:, 0] - 0.3) ** 2), acquisition="ucb")
    for _ in range(8):
        point = optimizer.ask()
        optimizer.tell(point, (point[0] - 0.3) ** 2)
    assert optimizer.best[0] == pytest.approx([0.3], abs=0.05)


def test_the_optimiser_gives_batches_of_each_kind_of_setting():
    settings = {"depth": ("int", 1, 9), "rate": ("log", 1e-4, 1), "penalty": ("choice", [None, "l1", 2])}
    optimizer = tanml.Optimizer(settings)
    for _ in range(6):
        for run in optimizer.ask(4):
            assert type(run["depth"]) is int
            loss = (
                (run["depth"] - 6) ** 2 / 9 + (np.log10(run["rate"]) + 3) ** 2 + (run["penalty"] is not None)
            )
            optimizer.tell(run, loss)
    assert optimizer.best[0] == {"depth": 6, "rate": pytest.approx(1e-3, rel=0.5), "penalty": None}

    first, second = optimizer.ask(2)
    optimizer.tell_pending(first)
    assert pickle.loads(pickle.dumps(optimizer)).ask() == second
    assert len(optimizer.runs) == 24


def test_the_optimiser_takes_back_an_option_that_is_a_tuple():
    optimizer = tanml.Optimizer([("choice", [(64,), (64, 64)])])
    for run in optimizer.ask(2):
        optimizer.tell(run, -len(run[0]))
    assert optimizer.best == ([(64, 64)], -2)


def test_the_optimiser_weighs_earlier_experiments_by_name():
    x = pd.DataFrame({"mode": ["a", "b"] * 10, "dose": np.linspace(0, 1, 20)})
    earlier = {centre: (x, (x.dose - centre) ** 2) for centre in (0.2, 0.5, 0.8)}
    optimizer = tanml.Optimizer({"dose": (0, 1), "mode": ("choice", ["a", "b"])}, auxiliary=earlier)
    for dose in (0, 0.3, 0.6, 0.9, 1):
        optimizer.tell([dose, "a"], 3 * (dose - 0.5) ** 2)
    assert optimizer.weights[0.5] > 0.8


def test_the_optimiser_warns_of_an_outlier_and_does_not_call_it_the_best():
    optimizer = tanml.Optimizer([(0, 9)])
    for x, loss in [(0, 9), (2, 1), (5, 4), (8, -9999)]:
        optimizer.tell([x], loss)
    with pytest.warns(tanml.DataWarning, match=r"runs\[3\]"):
        optimizer.ask()
    assert optimizer.best == ([2], 1)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: tanml.Optimizer([]),
        lambda: tanml.Optimizer([("whole", 1, 5)]),
        lambda: tanml.Optimizer([("log", 0, 5)]),
        lambda: tanml.Optimizer([("choice", "ab")]),
        lambda: tanml.Optimizer([("choice", ["a", "b"])]).tell(["c"], 1),
        lambda: tanml.Optimizer([("int", 1, 3)]).ask(4),
        lambda: tanml.Optimizer([(1, 0)]),
        lambda: tanml.Optimizer([(0, 1), (0,)]),
        lambda: tanml.Optimizer([(0, 1)], auxiliary=(np.zeros((3, 2)), np.zeros(3))),
        lambda: tanml.Optimizer([(0, 1)], auxiliary=(1, 2)),
        lambda: tanml.Optimizer([(0, 1)]).tell([0.1, 0.2], 1),
        lambda: tanml.Optimizer({"heat": (0, 1)}).tell({"time": 0.1}, 1),
    ],
)
def test_misuse_of_the_optimiser_is_refused(misuse):
    with pytest.raises(tanml.Error):
        misuse()
