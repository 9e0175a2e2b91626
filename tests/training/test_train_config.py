"""Training configs."""

import subprocess
import sys

import pytest

from guesszoo.errors import InputError
from guesszoo.files.config import dump_config
from guesszoo_training import load_config
from training.tiny import tiny_config

PRESETS = ("records_ppo", "records_revision", "wild_guess_ppo")


@pytest.mark.parametrize("preset", PRESETS)
def test_a_resolved_preset_reads_back_the_same(preset, tmp_path):
    config = load_config(preset, ["sb3.gamma=0.25"], seed=9)
    (tmp_path / "again.toml").write_text(dump_config(config))
    assert load_config(tmp_path / "again.toml") == config
    assert (config.sb3.gamma, config.seed) == (0.25, 9)
    assert config.env.get("honest", False) == (preset == "records_revision")


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("step=5", "did you mean steps"),
        ("sb3.learning_rat=1", "did you mean sb3.learning_rate"),
        ("gamma=0.5", "did you mean sb3.gamma"),
        ("env.num_player=3", "did you mean 'num_players'"),
        ("env.num_players=9", "from 2 to 4"),
        ('env.view=["full", "table"]', "takes one value"),
        ("sb3.input_scales.unsen=2", "did you mean 'unseen'"),
        ("steps=0", "steps"),
        ("opponents=[]", "opponents"),
        ("opponents={counter=-1}", "opponents.counter"),
        ("algorithm=dqn", "algorithm must be one of"),
        ("algorithm=selfplay", r"\[sb3\] has no effect"),
        ("game=chess", "game must be one of"),
        ("version=2", "newer guesszoo"),
    ],
)
def test_a_mistake_is_named(override, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load_config(tiny_config(tmp_path), [override])


def test_opponents_are_a_name_a_list_or_weights():
    def read(text):
        return load_config("records_ppo", [f"opponents={text}"]).opponents

    assert read("median:factor=1.3") == {"median:factor=1.3": 1}
    assert read('["mean", "human", "mean"]') == read("{mean=2, human=1}") == {"mean": 2, "human": 1}


def test_a_question_file_is_found_beside_its_config(tmp_path):
    (tmp_path / "quiz.csv").write_text("question,answer\nHow many?,12\n")
    (tmp_path / "mine.toml").write_text('game = "records"\nenv.questions = "quiz.csv"\n')
    assert load_config(tmp_path / "mine.toml").env["questions"] == str(tmp_path.resolve() / "quiz.csv")


def test_reading_a_config_needs_no_torch():
    code = "import sys, guesszoo_training as t; t.load_config('records_ppo'); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
