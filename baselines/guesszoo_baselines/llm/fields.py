"""The arguments of `llm` that are fields of the request, and go to the server as they are."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any

from guesszoo.errors import InputError, require
from guesszoo.messages import nearest
from guesszoo.options import number, whole

LENGTH_LIMITS = ("max_tokens", "max_completion_tokens")
_RESERVED = ("model", "messages", "stream", "stream_options")
_SECRET = re.compile("key|token$|secret|password|authorization", re.IGNORECASE)
# How alike two names must be to count as a slip. The second lets `min_tokens` pass beside `max_tokens`.
_LIKE_OURS, _LIKE_STANDARD = 0.75, 0.85


def read_fields(given: Mapping[str, Any], ours: Collection[str]) -> dict[str, Any]:
    """`ours` are the agent's own arguments. Most servers ignore an unknown field, so slips are caught here."""
    fields = dict(given)
    unchecked = fields.pop("extra_body", {})
    if not isinstance(unchecked, dict):
        raise InputError("llm's extra_body must be a table, as in extra_body={top_k=20}")
    standard = _standard_fields() if given else ()
    for name in (*fields, *unchecked):
        if name in _RESERVED:
            raise InputError(f"llm sets the request's {name} itself")
        if name in standard:
            continue
        meant = nearest(name, [*ours, "extra_body"], _LIKE_OURS) or nearest(name, standard, _LIKE_STANDARD)
        if meant and name in fields:
            raise InputError(
                f"unknown argument of 'llm': {name!r} (did you mean {meant!r}?). If the server has such a field, "
                f"write extra_body={{{name}=...}}"
            )
        if _SECRET.search(name):
            raise InputError(
                "llm takes no key in its name, which is printed and saved; put the key in an environment variable, "
                "and name that as key_variable"
            )
    return _checked(fields | unchecked)


def _standard_fields() -> Collection[str]:
    parameters = require("openai.types.chat.completion_create_params", "llm").CompletionCreateParamsBase
    return list(parameters.__annotations__)


def _checked(fields: dict[str, Any]) -> dict[str, Any]:
    if "temperature" in fields:
        fields["temperature"] = number("llm's temperature", fields["temperature"], 0, 2)
    for name in fields.keys() & LENGTH_LIMITS:
        fields[name] = whole(f"llm's {name}", fields[name], 1, 10**7)
    if fields.get("seed") is False:
        del fields["seed"]
    try:
        json.dumps(fields, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"llm's arguments cannot be sent as JSON: {error}") from None
    return fields
