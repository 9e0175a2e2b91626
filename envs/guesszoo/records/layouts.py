"""The names and bounds of Records' observations and state."""

import math

import numpy as np

from guesszoo.layout import Layout, Segment, each_seat
from guesszoo.records.history import FURTHEST
from guesszoo.records.relative import LIMIT
from guesszoo.records.spread import FURTHEST_DEVIATION, NARROWEST, WIDEST
from guesszoo.records.state import FINISH, LARGEST, MAX_PLAYERS

_OVERSHOOT = 4  # five spaces from the one before the finish
_FAR = (-FURTHEST, FURTHEST)
_PLAIN = (-LARGEST, LARGEST)
_PHASE = Segment("phase", 3, 0, 1, "First round, second round, game over")
_HUNCH_HISTORY = [
    Segment("hunch_bias", 1, *_FAR, "Mean log10(hunch / answer) so far"),
    Segment("hunch_error", 1, 0, FURTHEST, "Its mean absolute value"),
    Segment("last_hunch", 1, *_FAR, "Its value on the last card"),
]
_HISTORY = [
    Segment("first_bias", 1, *_FAR, "Mean log10(first estimate / answer) so far"),
    Segment("first_error", 1, 0, FURTHEST, "Its mean absolute value"),
    Segment("second_bias", 1, *_FAR, "Mean log10(second estimate / answer) so far"),
    Segment("second_error", 1, 0, FURTHEST, "Its mean absolute value"),
    Segment("moved", 1, 0, FURTHEST, "Mean absolute log10(second estimate / first estimate)"),
    Segment("last_first", 1, *_FAR, "log10(first estimate / answer) on the last card"),
    Segment("last_second", 1, *_FAR, "log10(second estimate / answer) on the last card"),
]


def _cards(finish: int) -> Segment:
    return Segment("cards_used", 1, 0, max(finish / FINISH, 1), f"Cards scored so far / {FINISH}")


def _positions(count: int, finish: int) -> Segment:
    return Segment("positions", count, 0, (finish + _OVERSHOOT) / FINISH + 1e-6, f"Each piece's space / {FINISH}")


def _plain(count: int, finish: int) -> list[Segment]:
    return [
        _PHASE,
        Segment("cards_used", 1, 0, finish, "Cards scored so far"),
        Segment("last_answer", 1, *_PLAIN, "The answer on the last card"),
        Segment("first_estimates", count, *_PLAIN, "The first estimates once all are in; else 0"),
        Segment("positions", count, 0, finish + _OVERSHOOT, "Each piece's space"),
        Segment("last_first_estimates", count, *_PLAIN, "The first estimates on the last card"),
        Segment("last_second_estimates", count, *_PLAIN, "The second estimates on the last card"),
    ]


def _relative() -> Layout:
    def value(name: str, meaning: str) -> Segment:
        return Segment(name, 1, -LIMIT, LIMIT, meaning)

    own = [
        value("cards_used", "Cards scored so far / 8"),
        value("spaces_left", "Spaces from the front piece to the finish / 8, halved"),
        value("lead", "Spaces ahead of the best rival / 8"),
        value("sureness", "-1 for low, 1 for high, and 0 for middle or unknown"),
        value("hunch_error", "The hunches' mean error, compared with 0.3"),
        value("hunch_bias", "Their mean signed error / their mean error"),
        value("first_bias", "Its own first estimates' mean signed error / the hunches' mean error"),
        value("first_error", "Their mean error, compared with the hunches'"),
        value("second_error", "The same for its second estimates"),
        value("unit", "The unit, compared with 0.3"),
        value("spread", "The table's spread, in units"),
        value("hunch", "The hunch's distance above the median, in units"),
        value("corrected_hunch", "The same, less the hunches' mean signed error"),
        value("bluff", "log10(own first estimate / hunch)"),
    ]
    rival = [
        value("present", "1 if the table has this rival; otherwise all its values are 0"),
        value("estimate", "Its first estimate's distance above the median, in units"),
        value("corrected_estimate", "The same, less its first estimates' mean signed error"),
        value("first_bias", "That signed error / the observer's hunches' mean error"),
        value("first_error", "Its first estimates' mean error, compared with the observer's hunches'"),
        value("second_error", "The same for its second estimates"),
        value("last_error", "The same for its first estimate on the last card"),
        value("lead", "Spaces ahead of the observer / 8"),
    ]
    return Layout(np.float32, [_PHASE, *own, *each_seat(MAX_PLAYERS, rival)[len(rival) :]])


def observation_layouts(count: int, finish: int = FINISH) -> dict[str, Layout]:
    by_hunch = [
        _PHASE,
        _cards(finish),
        Segment("sureness", 4, 0, 1, "Low, middle, high, unknown"),
        Segment("hunch_mantissa", 1, 0, 1, "The fractional part of log10(hunch)"),
        Segment("hunch_roundness", 1, 0, 1, "1 for a hunch like 200, 2/3 like 250, 1/3 like 230, else 0"),
        *_HUNCH_HISTORY,
        Segment("first_estimates", count, *_FAR, "log10(first estimate / own hunch) once all are in; else 0"),
        Segment("first_roundness", count, 0, 1, "How round those estimates are"),
        _positions(count, finish),
        *each_seat(count, _HISTORY),
    ]
    table = [
        Segment("log_spread", 1, math.log10(NARROWEST), math.log10(WIDEST), "log10 of the table's spread"),
        Segment("median_mantissa", 1, 0, 1, "The fractional part of log10(median)"),
        Segment(
            "deviations", count, -FURTHEST_DEVIATION, FURTHEST_DEVIATION, "log10(first estimate / median) / spread"
        ),
    ]
    hunch, relative = Layout(np.float32, by_hunch), _relative()
    return {
        "continuous": hunch,
        "discrete": hunch,
        "number": Layout(np.float64, _plain(count, finish)),
        "spread": Layout(np.float32, by_hunch + table),
        "relative": relative,
        "relative_discrete": relative,
    }


def state_layout(count: int, hunches: bool, finish: int = FINISH) -> Layout:
    written = Segment("written", count, 0, 1, "The seat has written its number in this round")
    if not hunches:
        answer = Segment("answer", 1, *_PLAIN, "The answer")
        pending = Segment("pending", count, *_PLAIN, "The numbers written in this round")
        return Layout(np.float64, [*_plain(count, finish), answer, written, pending])
    return Layout(
        np.float32,
        [
            _PHASE,
            _cards(finish),
            Segment("answer", 1, -30, 30, "log10(answer)"),
            Segment("table_bias", 1, -3, 3, "The bias that this game adds to all hunches"),
            Segment("hunches", count, *_FAR, "log10(hunch / answer)"),
            Segment("sureness", 4 * count, 0, 1, "Low, middle, high, unknown, seat by seat"),
            Segment("first_estimates", count, *_FAR, "log10(first estimate / answer) once all are in; else 0"),
            written,
            Segment("pending", count, *_FAR, "log10(number written in this round / answer)"),
            _positions(count, finish),
            *each_seat(count, _HISTORY + _HUNCH_HISTORY),
        ],
    )
