"""What the record of a game of Wild Guess carries: its deck, unless that is the default one."""

from typing import Any

from guesszoo.recording import GameRecord, Recorder


class WildGuessRecorder(Recorder):
    result = ("winner", "turns", "discarded")

    def contents(self) -> dict[str, Any]:
        texts: dict[str, Any] = super().contents()["files"]
        return texts

    @staticmethod
    def files(record: GameRecord) -> dict[str, tuple[str, str]]:
        return {} if record.deck is None else {"deck": (".toml", record.deck)}


RECORDER = WildGuessRecorder
