"""A text agent's reply."""

from typing import Self


class Reply(str):
    """A reply's text, with what its server said about it. A plain `str` serves as a reply too."""

    prompt_tokens: int
    completion_tokens: int
    cut_off: bool  # it ran into a limit on its length
    late: bool  # it came after the time allowed, and forfeits the move
    reasoning: str  # what the server sent apart from the text; it is never read as the move
    reasoning_tokens: int  # a part of `completion_tokens`
    cached: bool  # it came from a cache that the user named

    def __new__(
        cls,
        text: str,
        prompt_tokens: int = 0,
        completion_tokens: int = 0,
        cut_off: bool = False,
        late: bool = False,
        *,
        reasoning: str = "",
        reasoning_tokens: int = 0,
        cached: bool = False,
    ) -> Self:
        reply = super().__new__(cls, text)
        reply.prompt_tokens, reply.completion_tokens = prompt_tokens, completion_tokens
        reply.cut_off, reply.late = cut_off, late
        reply.reasoning, reply.reasoning_tokens, reply.cached = reasoning, reasoning_tokens, cached
        return reply
