"""All that a browser can say. None of it names a file, an agent or an address."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from guesszoo.errors import InputError
from guesszoo.messages import quoted

MAX_CHARACTERS = 2000
_Short = Annotated[str, Field(max_length=200)]
_Secret = Annotated[str, Field(min_length=16, max_length=200)]  # a browser's own, from which its player's id is made


class _Message(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Open(_Message):
    type: Literal["open"]
    game: _Short
    players: int
    opponent: int | None = None
    practice: bool = False
    name: _Short
    visitor: _Secret


class Visit(_Message):
    """With the token of a seat it returns to that seat, and without one it asks what the table is."""

    type: Literal["visit"]
    table: _Short
    token: _Short = ""


class Join(_Message):
    type: Literal["join"]
    table: _Short
    name: _Short
    visitor: _Secret


class Play(_Message):
    type: Literal["move"]
    stage: int
    move: _Short | None  # None when the clock has run out
    seconds: Annotated[float, Field(ge=0)]


class Ready(_Message):
    type: Literal["ready"]
    stage: int


class Signal(_Message):
    type: Literal["start", "leave", "back", "compare", "again"]


Message = Open | Visit | Join | Play | Ready | Signal
_READER: TypeAdapter[Message] = TypeAdapter(Annotated[Message, Field(discriminator="type")])


def read_message(text: str | None) -> Message:
    if text is None or len(text) > MAX_CHARACTERS:
        raise InputError(f"A message is JSON text of at most {MAX_CHARACTERS:,} characters.")
    try:
        return _READER.validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        where = f" ({quoted(first['loc'][-1], 30)})" if first["loc"] else ""
        raise InputError(f"That message cannot be read{where}: {first['msg'][:200]}") from None
