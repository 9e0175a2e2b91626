"""The last wording of each kind of question.

Cards are dealt by a hash of the text that the sources' modules write. What is reworded here, after the deal, leaves
every question on its card, and so leaves the split and what each seed draws as they are.
"""

import dataclasses
import re
from collections.abc import Sequence

from .question import Question, SourceError

__all__: list[str] = []

_FACTBOOK = "by the World Factbook's measure"
_BY_FACTBOOK = "By the World Factbook's measure"
_SHARED_LAKES = "Lake (?:Albert|Constance|Geneva|Skadar|Titicaca|Turkana)|General Carrera Lake|Uvs Nuur"
# These have their rank only if a larger lake that crosses a border is counted.
_BEHIND_SHARED = "Lake (?:Argentino|Khövsgöl|Ladoga|Onega)|Võrtsjärv"

_REWORDINGS = {
    # Other sources name other holders of these records, so the claim itself is credited.
    rf"^The (.+ land borders? of .+ How many kilometres long is it), {_FACTBOOK}\?": rf"{_BY_FACTBOOK}, the \1?",
    r"^As of 2022, ": "According to OurAirports, as of 2022, ",
    r"^(Measured from source to mouth, .+ in kilometres)\?": rf"\1, {_FACTBOOK}?",
    r"^(.+ the world's \S+ (?:river system|lake)\. .+ kilometres)\?": rf"\1, {_FACTBOOK}?",
    r"the world's tallest mountain from base to summit": "the highest mountain in Hawaii",
    r"How much does a typical adult weigh": "What one weight does the AnAge database give for adults of both sexes",
    r"\b[Tt]he (?=[A-Z]\w+'s [a-z ]+ \()": "",  # Grevy's zebra takes no article
    rf"^((?:{_BEHIND_SHARED}) .+) that lies wholly or partly (in .+?)\.": r"\1 \2, counting shared ones.",
    rf"^(?!{_SHARED_LAKES})(.+) that lies wholly or partly (in .+ cover) in all": r"\1 \2",
    rf"^((?:{_BEHIND_SHARED}) .+ cover) in all": r"\1",
}


def reworded(questions: Sequence[Question]) -> list[Question]:
    texts = [question.text for question in questions]
    for pattern, wording in _REWORDINGS.items():
        before, texts = texts, [re.sub(pattern, wording, text) for text in texts]
        if texts == before:
            raise SourceError(f"no question matches {pattern!r}")
    return [dataclasses.replace(question, text=text) for question, text in zip(questions, texts, strict=True)]
