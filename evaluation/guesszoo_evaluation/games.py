"""What each game brings to this package. A part is imported when it is first asked for."""

from collections.abc import Mapping
from typing import Any

from guesszoo.registry import game_part
from guesszoo_evaluation.behaviour import Behaviour
from guesszoo_evaluation.judge import Judge
from guesszoo_evaluation.positions.examiner import Examiner

_SHIPPED = {
    "records": {
        "behaviour": "guesszoo_evaluation.records.behaviour:BEHAVIOUR",
        "page": "guesszoo_evaluation.pages.records:PAGE",
        "positions": "guesszoo_evaluation.records.positions:RecordsExaminer",
    },
    "wild_guess": {
        "behaviour": "guesszoo_evaluation.wild_guess.behaviour:BEHAVIOUR",
        "judge": "guesszoo_evaluation.wild_guess.grading:JUDGE",
        "page": "guesszoo_evaluation.pages.wild_guess:PAGE",
        "positions": "guesszoo_evaluation.wild_guess.positions:WildGuessExaminer",
    },
}

BEHAVIOURS = game_part(_SHIPPED, "behaviour", Behaviour)
JUDGES: Mapping[str, type[Judge] | None] = game_part(_SHIPPED, "judge", None)
PAGES: Mapping[str, Any] = game_part(_SHIPPED, "page", None)
EXAMINERS: Mapping[str, type[Examiner] | None] = game_part(_SHIPPED, "positions", None)
