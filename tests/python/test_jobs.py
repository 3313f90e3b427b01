"""Each job beside the command line's, and what all have in common."""

import concurrent.futures
import html
import json
import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
import tanml
from conftest import FLAGS, ROLES, assert_same_numbers, make_shops, read_csv


@pytest.fixture
def files(command, shops, model):
    shops.to_csv("shops.csv", index=False)
    model.save("model")


@pytest.mark.filterwarnings("ignore::tanml.DataWarning")
def test_evaluate_gives_the_command_lines_scores(files, command, shops, model):
    result = model.evaluate(pl.from_pandas(shops), known=[1, 5])
    expected = json.loads(command("evaluate model shops.csv --known 1,5 --per-task --json --report page"))
    assert result.to_dict() == expected
    assert f"{result}\n" == command("evaluate model shops.csv --known 1,5 --report page")
    assert result.scores["method"].to_list() == ["model", *expected["baselines"]]
    assert result.scores["rmse"][0] == expected["model"]["rmse"]
    assert result.by("known")["known"].unique().sort().to_list() == [1, 5]
    assert result.by("task")["task"].n_unique() == 12
    with pytest.raises(tanml.Error, match="not by 'horizon'"):
        result.by("horizon")


def test_explain_gives_the_command_lines_explanation(files, command, shops, model):
    result = model.explain(shops, effects=True)
    expected = json.loads(command("explain model shops.csv --effects --json"))
    assert result.to_dict() == expected
    assert list(result.tasks.outlier_score) == [task["outlier_score"] for task in expected["tasks"]]
    assert set(result.effects.feature) == {"day", "price", "weather"}


def test_backtest_and_forecast_give_the_command_lines_results(files, command, shops):
    scores = tanml.backtest(shops, **ROLES, horizon=2, origins=2)
    assert scores.to_dict() == json.loads(
        command(f"backtest shops.csv {FLAGS} --horizon 2 --origins 2 --per-task --json")
    )
    assert set(scores.by("horizon").horizon) == {1, 2}
    result = tanml.forecast(shops, **ROLES, horizon=2, origins=2, level=0.5)
    assert_same_numbers(
        result.frame, read_csv(command(f"forecast shops.csv {FLAGS} --horizon 2 --origins 0 --level 0.5"))
    )
    assert result.backtest.to_dict() == scores.to_dict()
    assert tanml.forecast(shops, **ROLES, horizon=2, origins=0).backtest is None


def test_compare_gives_the_command_lines_ranking(files, command, shops):
    result = tanml.compare(shops, **ROLES, folds=2, algorithm="maml")
    expected = json.loads(command(f"compare shops.csv {FLAGS} --folds 2 --algorithm maml --json"))
    assert result.to_dict() == expected
    assert result.ranking.name[0] == expected["winner"]
    assert (result.ranking.rmse_lower <= result.ranking.rmse).all()


@pytest.mark.filterwarnings("ignore::tanml.DataWarning")
def test_update_gives_the_command_lines_model(files, command, model):
    later = make_shops(15)[360:]
    later.to_csv("later.csv", index=False)
    command("update model later.csv --iterations 5 -o expected")
    model.update(later, iterations=5).save("actual")
    assert Path("actual").read_bytes() == Path("expected").read_bytes()


def test_every_setting_of_the_command_line_is_a_keyword(command, shops):
    flags = [
        word[2:]
        for word in command("backtest --help").split()
        if word.startswith("--") and word[-1].isalnum()
    ]
    for flag in set(flags) - {
        "json",
        "report",
        "per-task",
        "horizon",
        "origins",
        "quantiles",
        "unknown",
        "task",
        "target",
        "order",
    }:
        assert f"    {flag.replace('-', '_')}: " in tanml.train.__doc__
    model = tanml.train(
        shops,
        **ROLES,
        recipe="paper",
        algorithm="maml",
        hidden=[3, 2],
        hessian_free=True,
        inner_rate=1e-3,
        seed=None,
    )
    assert (
        model.settings.items()
        >= {"hidden": "3,2", "hessian_free": "true", "inner_rate": "0.001", "seed": "0"}.items()
    )
    model = tanml.train(shops, **ROLES, hidden=[], features=[])
    assert model.settings.items() >= {"hidden": "none", "algorithm": "none"}.items()
    assert model.columns["features"] == ["day"]
    assert "quantile_0.3" in model.predict(shops, quantiles=[0.1 + 0.2])


@pytest.mark.parametrize(
    ("keywords", "kind", "message"),
    [
        ({"iteration": 5}, TypeError, "did you mean 'iterations'"),
        ({"iterations": -1}, tanml.Error, "iterations: .* not a whole number"),
        ({"iterations": 2.5}, tanml.Error, "iterations: .* not a whole number"),
        ({"algorithm": "magic"}, tanml.Error, "algorithm: .* not one of maml"),
        ({"hidden": [object()]}, TypeError, "hidden must be"),
        ({"sigma2": 1}, tanml.Error, "sigma2"),
        ({"task": None}, tanml.Error, "task and target"),
        ({"order": ["day"]}, TypeError, "order must be a column's name"),
        ({"device": "tpu"}, tanml.Error, "device is 'tpu'"),
        ({"threads": -1}, tanml.Error, "threads is -1"),
        ({"wide": "no"}, TypeError, "wide must be True or False"),
        ({"decimal": ","}, tanml.Error, "'point', 'comma'"),
    ],
)
def test_a_wrong_keyword_of_train_is_named(keywords, kind, message, shops):
    with pytest.raises(kind, match=message):
        tanml.train(shops, **ROLES | keywords)


@pytest.mark.parametrize(
    ("keywords", "kind", "message"),
    [
        ({"horizon": 0}, tanml.Error, "horizon is 0"),
        ({"horizon": "7"}, TypeError, "horizon must be a whole number"),
        ({"horizon": 2, "fitted": True}, tanml.Error, "give one"),
        ({"quantiles": [90]}, tanml.Error, "90"),
        ({"level": float("nan")}, tanml.Error, "level"),
        ({"iterations": 5}, TypeError, "no keyword 'iterations'"),
    ],
)
def test_a_wrong_keyword_of_predict_is_named(keywords, kind, message, shops, model):
    with pytest.raises(kind, match=message):
        model.predict(shops, **keywords)


def test_notes_are_warnings_at_the_callers_line(shops, model):
    with pytest.warns((tanml.Note, tanml.DataWarning)) as caught:
        model.predict(pd.concat([shops, shops[:1]]))
    assert {warning.filename for warning in caught} == {__file__}
    assert any(w.category is tanml.DataWarning and "the task and the time" in str(w.message) for w in caught)
    assert any(w.category is tanml.Note and '"weather" (2 categories)' in str(w.message) for w in caught)


def test_a_report_shows_in_a_notebook_with_the_users_text_as_text(shops, model, tmp_path):
    shops["shop"] += "<script>"
    report = model.report(shops, horizon=2)
    assert "&lt;script&gt;" in report.html and "<script>" not in report.html
    assert html.escape(report.html) in report._repr_html_()
    report.save(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text() == report.html


def test_models_and_results_pickle(files, command, shops, model):
    copy = pickle.loads(pickle.dumps(model))
    pd.testing.assert_frame_equal(copy.predict(shops), model.predict(shops))
    assert f"{copy}\n" == command("info model")
    explanation = model.explain(shops)
    assert pickle.loads(pickle.dumps(explanation)).to_dict() == explanation.to_dict()
    with pytest.raises(tanml.Error, match="shops.csv"):
        tanml.load("shops.csv")
    with pytest.raises(tanml.Error, match="checksum"):
        pickle.loads(pickle.dumps(model).replace(b"weather", b"feather"))


def test_threads_may_share_a_model(shops, model):
    expected = [model.predict(shops, horizon=horizon) for horizon in range(1, 9)]
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda job: model.predict(shops, horizon=1 + job % 8), range(32))
    for job, result in enumerate(results):
        pd.testing.assert_frame_equal(result, expected[job % 8])


def train_and_predict(model, frame):
    return model.predict(frame), tanml.train(frame, **ROLES).predict(frame)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_other_processes_may_use_a_model_and_train(method, shops, model):
    expected = model.predict(shops)
    with multiprocessing.get_context(method).Pool(2) as pool:
        for results in pool.starmap_async(train_and_predict, [(model, shops)] * 2).get(120):
            for result in results:
                pd.testing.assert_frame_equal(result, expected)
        with pytest.raises(tanml.Error, match="no column"):
            pool.apply_async(train_and_predict, (model, shops[["shop"]])).get(120)


@pytest.fixture
def interruptible():
    """A shell starts a job in the background with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("interruptible")
def test_ctrl_c_from_another_thread_stops_an_endless_training(shops):
    """That thread can only run if training has let go of the interpreter's lock."""
    training = threading.Event()

    def interrupt():
        training.wait()
        signal.raise_signal(signal.SIGINT)

    thread = threading.Thread(target=interrupt, daemon=True)
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        tanml.train(
            shops,
            **ROLES | {"iterations": 16_000_000},
            progress=lambda phase, *_: phase == "training" and training.set(),
        )
    thread.join()


def test_an_exception_in_a_progress_function_stops_the_job(shops):
    def fail(phase, done, total):
        if phase == "training":
            raise LookupError(total)

    with pytest.raises(LookupError, match="16000000"):
        tanml.train(shops, **ROLES | {"iterations": 16_000_000}, progress=fail)


def test_a_bar_is_drawn_and_erased(shops, capsys, monkeypatch):
    monkeypatch.setattr(tanml._jobs._Bar, "QUIET_SECONDS", 0)
    tanml.train(shops, **ROLES, progress=True)
    lines = capsys.readouterr().err.split("\r")
    assert lines[1].startswith("[") and "reading" in lines[1]
    assert lines[-2].isspace() and lines[-1] == ""


def test_python_may_end_while_a_daemon_thread_trains(files):
    program = """
import threading, pandas, tanml
started = threading.Event()
frame, progress = pandas.read_csv("shops.csv"), lambda phase, *_: phase == "training" and started.set()
train = lambda: tanml.train(frame, task="shop", target="sales", iterations=10**7, progress=progress)
threading.Thread(target=train, daemon=True).start()
started.wait()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("path", [b"absent/\xff", "a\0b", "absent/model"])
def test_a_path_that_will_not_do_is_an_error(path, model, command):
    for use in (model.save, tanml.load):
        with pytest.raises(tanml.Error):
            use(path)
