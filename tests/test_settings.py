"""One class of settings behind `Refiner`, the flags and a run's plan."""

import json

import pytest
import typer

from refiner import InputError, Refiner
from refiner.cli import make_app
from refiner.critics.pooling import Pooling
from refiner.settings import Settings

PENS = "A shop has 48 pens and sells 15. How many are left?"
ROW = {"question": PENS, "completion": [f"Answer: {answer}" for answer in (1, 33, 33, 33, 1)]}


def test_every_setting_is_a_flag_of_infer():
    parameters = {parameter.name for parameter in typer.main.get_command(make_app()).commands["infer"].params}
    assert set(Settings.model_fields) <= parameters


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"sample": 2}, "samples"), ({"turns": -1}, "'turns' is -1"), ({"threshold": 2}, "'threshold' is 2")],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        Refiner(**settings)


def test_the_version_is_shown(cli):
    assert cli("--version").out.startswith("refiner 0.")


@pytest.fixture
def planned(tmp_path):
    def store(**settings):
        files = {
            "run": {"format": 1, "config": {"task": "gsm8k"}},
            "plan": {"format": 1, "settings": settings, "pooling": Pooling(bias=1).as_dict()},
            "calibration": {"format": 4, "weights": {}, "bias": 0, "threshold": 0.5},
        }
        for name, record in files.items():
            (tmp_path / f"{name}.json").write_text(json.dumps(record))
        return tmp_path

    return store


def test_a_plan_gives_the_defaults_and_a_setting_overrides_it(planned):
    run = planned(critic="none", samples=5, adaptive=True)
    assert [Refiner(run, **more).solve(ROW).cost.generator_calls for more in ({}, {"samples": 2})] == [4, 2]
    assert Refiner(run).search.pooling.bias == 1


def test_a_plan_holds_only_for_its_own_critic(planned):
    refiner = Refiner(planned(critic="none", samples=5), critic="checks")
    assert (refiner.settings.samples, refiner.search.pooling) == (1, Pooling())


def test_a_plan_runs_no_file_that_is_not_named_again(planned, tmp_path):
    (tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\ndef f(q, d): return 0.5\n")
    name = f"{tmp_path / 'mine.py'}:f"
    run = planned(critic=f"length,{name}", samples=3)
    with pytest.raises(InputError, match="pass --critic"):
        Refiner(run)
    assert not (tmp_path / "ran").exists()
    assert Refiner(run, critic=name).settings.samples == 3 and (tmp_path / "ran").exists()


@pytest.mark.parametrize("settings", [{"base_url": "http://127.0.0.1:1"}, {"critic": ["a"]}, {"samples": 0}])
def test_a_plan_cannot_choose_an_address_or_break_a_limit(planned, settings):
    with pytest.raises(InputError, match=r"plan\.json"):
        Refiner(planned(**settings))


def test_limits_that_were_fitted_with_a_column_do_not_hold_for_new_drafts(planned, caplog):
    run = planned(critic="column:score", samples=3, unsure_above=0.2)
    assert Refiner(run).settings.unsure_above == 0.2
    live = Refiner(run, generator=str.upper)
    assert (live.settings.samples, live.settings.unsure_above, live.search.pooling) == (3, None, Pooling())
    assert "new drafts have no column:score" in caplog.text
