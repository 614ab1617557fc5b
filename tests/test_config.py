import pytest

from refiner.config import load_config, presets
from refiner.tasks import load_task


@pytest.mark.parametrize("preset", presets())
def test_every_preset_loads_and_names_data_that_its_task_can_fetch(preset):
    config = load_config(preset, {})
    assert {config.train, config.dev} <= {None, *load_task(config.task).published}
