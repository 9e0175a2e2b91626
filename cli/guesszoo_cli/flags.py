"""No flag is dropped in silence, in any command."""

import sys
from collections import Counter
from collections.abc import Mapping
from typing import Any

from typer.core import TyperCommand

# The keys of `--set` that say the same as a flag.
_SAME = {
    "players": ("num_players", "env.num_players"),
    "seed": ("seed",),
    "steps": ("steps",),
    "games": ("evaluation.games",),
}


class StrictCommand(TyperCommand):
    """Click keeps the last of a repeated option. Here only an option that is declared as a list may be repeated."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given, _, order = self.make_parser(ctx).parse_args(args=list(args))
        rest = super().parse_args(ctx, args)
        for option, count in Counter[Any](order).items():
            if count > 1 and not (option.multiple or option.is_flag):
                ctx.fail(f"{' or '.join(option.opts)} was given {count} times, but takes one value; give it once")
        if given.get("settings"):
            _check_settings(ctx, given)
        return rest


def _check_settings(ctx: Any, given: Mapping[str, Any]) -> None:
    from guesszoo.messages import plain

    values: dict[str, str] = {}
    for setting in given["settings"]:
        key, _, value = (plain(part.strip()) for part in setting.partition("="))
        if values.get(key, value) != value:  # changes apply in order, which scripts use to amend a common list
            print(f"guesszoo: --set {key}={value} replaces the earlier {key}={values[key]}", file=sys.stderr)
        values[key] = value
    for flag, keys in _SAME.items():
        for key in keys:
            if key in values and isinstance(given.get(flag), str) and given[flag] != values[key]:
                ctx.fail(f"--{flag} {plain(given[flag])} and --set {key}={values[key]} disagree; give one of them")
    for axis in given["grid"] if isinstance(given.get("grid"), list) else ():
        if (key := plain(axis.partition("=")[0].strip())) in values:
            ctx.fail(f"{key} is in both --grid and --set; give it in one of them")
