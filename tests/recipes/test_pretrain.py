"""The list of recipes."""

import pytest
from recipes.pretrain import CONFIGS, GENERAL, LEAGUES

from guesszoo_baselines.factory import PRETRAINED
from guesszoo_training import load_config
from guesszoo_training.trainer import check_config

pytestmark = pytest.mark.slow  # the recipes do not ship


def test_every_shipped_network_has_a_recipe_that_is_sound():
    assert {GENERAL, *CONFIGS, *LEAGUES} == {path.stem for path in PRETRAINED.glob("*.safetensors")}
    for config, players in dict(CONFIGS.values()).items():
        check_config(load_config(config, [f"env.num_players={players}"]))
