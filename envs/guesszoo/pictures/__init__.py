"""Pictures of the games. Each game's `picture` module has `draw(canvas, snapshot, names, spectator)` and `seconds`."""

from guesszoo.errors import require

require("PIL", "render")
