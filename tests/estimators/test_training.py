import json
import pickle

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

import cheeger
from cheeger.estimators import Model, models
from cheeger.estimators.features import ModelKind
from cheeger.estimators.networks import TrainingPlan, fit_log_mean, fit_mean
from cheeger.estimators.training import split


@pytest.fixture(scope="module")
def larger():
    return cheeger.dataset([23, 24], 400, seed=12)


def error(model, data):
    return np.abs(model.predict(data).value / data["constant"] - 1).mean()


def test_adam_learns_a_curve_and_a_spread():
    random = np.random.default_rng(0)
    x = random.uniform(-2, 2, (4000, 2))
    curve, plan = np.abs(x[:, 0]) + x[:, 1] ** 2, TrainingPlan((32, 16), 20)
    assert np.abs(fit_mean(x, curve, np.ones(4000), plan, random)(x) - curve).mean() < 0.06
    spread = fit_log_mean(x, random.exponential(np.exp(x[:, 0])), plan, random)
    assert np.abs(spread(x) - x[:, 0]).mean() < 0.1


@pytest.mark.parametrize("count", [1, 2, 4])
def test_the_regression_is_least_squares_on_two_fifths(graphs, count):
    model, rows = cheeger.train(graphs, "linear", eigenvalues=count), split(2000, ModelKind.LINEAR)
    assert (model.fitted, model.held_out) == (rows.sum(), 1200)
    top = np.array([spectrum[:count] for spectrum in graphs["spectrum"]])
    peer = LinearRegression().fit(top[rows], graphs["constant"][rows])
    assert model.coefficients == pytest.approx([*peer.coef_, peer.intercept_])
    assert model.predict(graphs).raw == pytest.approx(peer.predict(top))
    assert model.held_out_error == pytest.approx(error(model, graphs[~rows]))


def test_the_coefficients_are_near_a_half_and_minus_a_third(larger):
    model = cheeger.train(larger[larger["n"] == 24], "linear")
    assert model.coefficients[:2] == pytest.approx([1 / 2, -1 / 3], abs=0.02)


@pytest.mark.parametrize(("kind", "most"), [("network", 0.04), ("spectrum", 0.03), ("graph", 0.02)])
def test_models_carry_over_to_larger_graphs_without_claiming_an_interval(
    graphs, larger, kind, most
):
    model = cheeger.train(graphs, kind)
    found, truth = model.predict(larger), larger["constant"]
    assert model.sizes == [16, 17]
    assert error(model, larger) < most
    assert not found.calibrated.any()
    assert ((found.low <= truth) & (truth <= found.high)).all()


def test_intervals_cover_nine_in_ten_unseen_graphs(graphs, line):
    unseen = cheeger.dataset([16, 17], 1000, seed=13).without(graphs)
    found, truth = line.predict(unseen), unseen["constant"]
    assert found.calibrated.mean() > 0.98
    assert 0.86 < ((found.low <= truth) & (truth <= found.high)).mean() < 0.94


def test_degrees_that_were_not_seen_get_no_interval(graphs):
    model = cheeger.train(graphs[graphs["degree"] <= 6], "linear")
    assert not model.predict(graphs[graphs["degree"] >= 8]).calibrated.any()


def test_irregular_graphs_train_only_a_graph_model():
    data = cheeger.dataset(18, 300, family="planted")
    model = cheeger.train(data, epochs=5)
    assert cheeger.estimate(next(data.graphs()), model).calibrated
    assert model.held_out_error < 0.05
    with pytest.raises(cheeger.InputError, match="regular graphs only"):
        cheeger.train(data, "spectrum")


def test_training_is_seeded_and_counts_a_graph_once(graphs):
    def raw(data, **options):
        return cheeger.train(data, "network", epochs=2, **options).predict(graphs).raw

    assert np.array_equal(raw(graphs), raw([graphs, graphs]))
    assert not np.array_equal(raw(graphs), raw(graphs, seed=1))


def test_restarts_keep_the_best(graphs):
    once, often = (cheeger.train(graphs, "network", epochs=2, restarts=r) for r in (1, 5))
    assert often.held_out_error < once.held_out_error


def test_too_few_graphs_calibrate_nothing(graphs):
    model = cheeger.train(graphs[np.arange(40)], "linear")
    assert model.sizes == []
    assert "No size" in str(model)
    assert not model.predict(graphs).calibrated.any()


def test_bad_arguments(graphs):
    for arguments, message in [
        ({"data": graphs[np.arange(5)]}, "at least 20"),
        ({"data": 7}, "trained on datasets"),
        ({"kind": "forest"}, "one of"),
        ({"eigenvalues": 3}, "only a linear or network"),
        ({"kind": "linear", "eigenvalues": 17}, "do not have 17"),
        ({"epochs": 0}, "epochs"),
    ]:
        with pytest.raises(cheeger.InputError, match=message):
            cheeger.train(**{"data": graphs} | arguments)


def test_a_model_survives_its_file(graphs, line, tmp_path):
    line.save(tmp_path / "model.json")
    loaded = Model.load(tmp_path / "model.json")
    assert np.array_equal(loaded.predict(graphs), line.predict(graphs))


def test_damaged_models_are_refused(line, tmp_path):
    path = tmp_path / "model.json"
    line.save(path)
    text = path.read_text()
    for content, message in [
        (text[:300].encode(), "damaged"),
        (pickle.dumps(line), "damaged"),
        (text.replace("0.5", "0.6", 1).encode(), "checksum"),
        (text.replace('"version": 1', '"version": 9').encode(), "version 9"),
        (b"[]", "not a cheeger-model"),
    ]:
        path.write_bytes(content)
        with pytest.raises(cheeger.InputError, match=message):
            Model.load(path)


@pytest.mark.parametrize(
    "change",
    [
        {"eigenvalues": 3},
        {"eigenvalues": None},
        {"centre": {"layers": []}},
        {"centre": {"layers": [[1.0, 2.0, 3.0]]}},
        {"centre": {"layers": [[[1.0], ["nan"], [3.0]]]}},
        {"chooser": {"layers": [[[1.0]]]}},
        {"factors": [1.0]},
        {"least": [[0.0]]},
        {"sizes": "all"},
    ],
)
def test_arrays_that_do_not_fit_are_refused(line, tmp_path, change):
    path = tmp_path / "model.json"
    line.save(path)
    record = models.MODEL_FORMAT.read_json(path)
    del record["checksum"]
    record["predictors"][0] |= change
    header = models.MODEL_FORMAT.header | {"checksum": models._checksum(record)}
    path.write_text(json.dumps(header | record))
    with pytest.raises(cheeger.InputError, match="damaged"):
        Model.load(path)
