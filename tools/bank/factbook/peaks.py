"""The highest point of each country and territory."""

import re
from collections.abc import Iterator

from ..question import Question, number
from .entries import NUMBER, SOURCE, Entries, places

# A summit on a border is asked once: the second country here is left out.
SHARED = {"gv": "iv", "ug": "cg", "al": "mk", "np": "ch"}
# The summit is disputed, changes in height, is one of several listed, or has a doubtful figure.
DOUBTFUL = {
    "bg", "bm", "fs", "gh", "is", "it", "kv", "lu", "mh", "mv", "nl", "nn", "ri", "sa", "sh", "sw", "uz",
}  # fmt: skip
# Uninhabited specks that nobody could place.
OBSCURE = {"at", "bq", "cr", "ip", "wq"}
# Everyday English names. An empty one leaves the summit unnamed.
NAMES = {
    "ac": "Boggy Peak", "ae": "", "aj": "Mount Bazarduzu", "al": "Mount Korab", "am": "Mount Aragats",
    "ao": "Mount Moco", "ar": "Aconcagua", "bc": "", "ck": "", "cm": "Mount Cameroon", "cv": "Pico do Fogo",
    "da": "Møllehøj", "gg": "Shkhara", "gi": "", "gy": "", "hm": "Mawson Peak", "ir": "Mount Damavand",
    "jn": "Beerenberg", "kz": "Khan Tengri", "mg": "Khuiten Peak", "mj": "Zla Kolata", "mn": "", "mp": "",
    "mx": "Pico de Orizaba", "my": "Mount Kinabalu", "nz": "Aoraki (Mount Cook)", "pa": "Cerro Peró",
    "pc": "", "po": "Mount Pico in the Azores", "rm": "", "rs": "Mount Elbrus", "rw": "Mount Karisimbi",
    "sf": "Mafadi", "sp": "Teide on Tenerife", "sy": "Mount Hermon", "ti": "Ismoil Somoni Peak", "tk": "",
    "tn": "Kao", "tx": "Ayrybaba", "up": "Hoverla", "us": "Mount McKinley (Denali)", "vm": "Fansipan",
    "vt": "", "wa": "Königstein on the Brandberg",
}  # fmt: skip
# These countries have higher ground overseas.
EXTENTS = {"as": "mainland Australia", "da": "Denmark proper"}


def summit_name(text: str) -> str:
    name = re.split(r"\(| \d", text)[0].strip(" ,").replace("Mt. ", "Mount ")
    return name if name[:1].isupper() else ""


def questions(entries: Entries) -> Iterator[Question]:
    left_out = DOUBTFUL | OBSCURE | set(SHARED.values())
    for entry in places(entries):
        text = entry["Geography/Elevation/highest point"]
        heights = re.findall(rf" ({NUMBER})(?: m\b|$)", re.split(r";| note", re.sub(r"\(.*?\)", "", text))[0])
        if entry.code in left_out or len(heights) != 1:
            continue
        where = EXTENTS.get(entry.code, entry.name)
        if entry.code in SHARED:
            where = f"both {where} and {entries[SHARED[entry.code]].name}"
        name = NAMES.get(entry.code, summit_name(text))
        on = "on" if where.endswith("Island") or entry.code in ("im", "jn", "sx") else "in"
        subject = f"{name}, the highest point" if name else "the highest natural point"
        question = f"How many metres above sea level is {subject} {on} {where}?"
        yield Question(question, number(heights[0]), "metres", "mountains", SOURCE)
