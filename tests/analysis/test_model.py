"""Fitted models: the refit command, and reading its weights."""

import json
import random
import sys
from types import SimpleNamespace

import pytest

from training import Example
from training.__main__ import WEIGHTS, main
from training.fitting import held_out
from wiccap_scrapy.analysis.model import Model

TRUTH = Model(-1, {"signal": 3})


def drawn(folder):
    chance = random.Random(1)
    for number in range(3000):
        features = {"signal": chance.random(), "noise": chance.random()}
        yield Example(f"site{number % 12}", features, chance.random() < TRUTH.probability(features), str(number // 60))


def test_refitting_recovers_the_weights_behind_the_labels(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "training.drawn", SimpleNamespace(examples=drawn))
    main(["drawn", str(tmp_path), "--output", str(tmp_path)])
    model = Model(**json.loads((tmp_path / "drawn.json").read_text()))
    assert model.weights == pytest.approx({"signal": 3, "noise": 0}, abs=0.4)
    assert "3000 examples of 12 sites" in capsys.readouterr().out


def test_what_only_its_own_site_shows_does_not_help_an_example():
    examples = [Example(site, {site: right}, right) for site in "abc" for right in (True, False)]
    probabilities = held_out(examples)
    assert probabilities[::2] == probabilities[1::2]


def test_extreme_and_unknown_features_give_probabilities():
    assert [TRUTH.probability({"signal": value, "unknown": 9}) for value in (-1e6, 1e6)] == [0, 1]


def test_each_shipped_model_loads_and_can_be_refitted():
    for path in WEIGHTS.glob("*.json"):
        assert Model.load(path.stem).weights
        assert (WEIGHTS.parents[2] / "training" / f"{path.stem}.py").exists()
