"""Finds the final answer in a reply that may reason freely.

A move that was not meant is worse than a second try. So the last answer counts only if nothing after it offers another.
"""

import contextlib
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from guesszoo.errors import InputError

_NO_ANSWER = 'It does not end with a line that starts with "Answer:"'
_TWO_ANSWERS = 'It offers more than one answer; end with a single line that starts with "Answer:"'
_LONGEST_ANSWER = 12  # words
_LONGEST_REMARK = 3000  # characters after the answer
_SAME_AMOUNT = 0.02  # how far the answer may be off when it is repeated in another unit

_LABEL = re.compile(r"""\banswer["' ]*(?:[:=\uff1a]|[-\u2013\u2014] |$)|\bfinal answer is\b:?""", re.I | re.M)
_NOT_OURS = re.compile(
    r"(?:['\u2019]s|\b(?:their|his|her|previous|earlier|old|last|initial|original|true|or|and|not))(?: final)? +$", re.I
)
_STATEMENT = re.compile(
    r"(?:^|(?<=[.!?,;:]) )(?:(?:so|thus|hence|therefore),? )?(?:"
    r"(?:(?:the|my) )?(?:(?:final|second|new|revised|best) )*(?:answer|estimate|guess|call|choice)"
    r"(?: is\b:?| will be|:)"
    r"|I(?:['\u2019](?:ll|d)| will| would)? (?:call|choose|pick|say|guess|estimate|(?:go|stay|stick) with)\b:?) ?",
    re.I,
)
_SUBJECT = re.compile(r"(?i)(?:(?!not|doubt|if|whether)[^\W\d]+(?:'s)? ){1,8}?(?:is|was|are|has|had) ")
# Words with which a writer takes an answer back, and words that bring in another.
_RETRACTION = re.compile(r"(?i)\b(?:wait|oops|correction|scratch that|reconsider|second thought|mistake|wrong[.!,])")
_ALTERNATIVE = re.compile(
    r"\b(?:actually|no(?=[,.!:])|or|rather(?! than)|instead(?! of)|maybe|perhaps|sorry|mean|meant|make (?:it|that)"
    r"|(?:chang|switch|revis|updat|adjust|correct)\w*|go(?:ing)? with|say|should be|better)\b",
    re.I,
)
_DENIAL = re.compile(r"\W*(?:is|seems|would be) (?:not|wrong|unlikely|too)\b", re.I)
# What makes a later value somebody else's, or a date or a comparison.
_ABOUT_SOMETHING_ELSE = re.compile(
    r"(?:\bplayer.?\d|['\u2019]s answer|confidence|probability)(?:(?!\b(?:I|my|so)\b).)*$"
    r"|(?:\b(?:in|of|from|than|by|since|not|the|was)|\d) $",
    re.I,
)
_SENTENCE_END = re.compile(r"(?<!approx)(?<!\bca)[.!?](?= |$)|$", re.M)
_WORD = re.compile(r"[^\s;=]+")
_LATER_WORD = re.compile(r"\w[^\s;=]*")
_CLOSING = ".,;:!?)]>\"'\u201d\u2019"
_OPENING = " \n([\"'\u201c\u2018"


@dataclass(frozen=True)
class AnswerReader:
    """Reads plain text with a game's own two tests."""

    read: Callable[[str], float]  # the action that some words stand for, or else an `InputError`
    changes_answer: Callable[[str], bool]  # whether this text, after an answer, gives it another meaning

    def final_answer(self, text: str) -> float:
        """The action, or an `InputError` with the reason to give the writer."""
        if not text:
            raise InputError("It is empty")
        for label in reversed([label for label in _LABEL.finditer(text) if _is_ours(label)][-20:]):
            try:
                action, following = self._leading_answer(text[label.end() :])
            except InputError:
                if _starts_line(label):
                    raise
                continue  # as in "This is my final answer: it matches the survey."
            return self._uncontested(action, following)
        return self._unlabelled(text)

    def _unlabelled(self, text: str) -> float:
        """The last line must state the answer, or be nothing else."""
        *before, last = text.split("\n")
        for statement in reversed(list(_STATEMENT.finditer(last))[-5:]):
            if found := self._attempt(last[statement.end() :]):
                return self._uncontested(*found)
        found = None if _SUBJECT.match(last) else self._attempt(last)
        previous = before[-1] if before else ""
        quoted = previous.endswith(":") and _ABOUT_SOMETHING_ELSE.search(previous[-200:])
        if not found or found[1].strip(_CLOSING + " ") or quoted or self._attempt(previous):
            raise InputError(_NO_ANSWER)
        return found[0]

    def _attempt(self, text: str) -> tuple[float, str] | None:
        try:
            return self._leading_answer(text)
        except InputError:
            return None

    def _leading_answer(self, text: str, after_subject: bool = False) -> tuple[float, str]:
        """The longest run of first words that is an answer, and the text that follows it."""
        text = text.lstrip(_OPENING)
        text = text[statement.end() :].lstrip(_OPENING) if (statement := _STATEMENT.match(text)) else text
        if re.match(r"[-\u2013] |\u2014", text):
            raise InputError("Its dash could be a minus sign; write the answer without it, or with no space after it")
        text = re.sub(r"^<([^<>\n]*)>", r"\1", text)
        for words in _first_words(text):
            try:
                action = self.read(words)
            except InputError:
                continue
            if not self.changes_answer(text[len(words) :]):
                return action, text[len(words) :]
            break
        else:
            if not after_subject and (subject := _SUBJECT.match(text)):  # as in "Answer: It is 8849."
                return self._leading_answer(text[subject.end() :], after_subject=True)
        self.read(_first_sentence(text).partition("(")[0].strip())  # for the game's own reason, if it has one
        raise InputError("The words after its answer could change its meaning, so write the answer alone")

    def _uncontested(self, action: float, following: str) -> float:
        if len(following) > _LONGEST_REMARK:
            raise InputError(_NO_ANSWER)
        if _RETRACTION.search(following) or _DENIAL.match(following):
            raise InputError(_TWO_ANSWERS)
        end = 0
        for word in _LATER_WORD.finditer(following):
            if word.start() < end or not (found := self._mention(following[word.start() :])):
                continue
            other, words = found
            end = word.start() + len(words)
            same = math.isclose(other, action, rel_tol=_SAME_AMOUNT if " " in words else 1e-9)
            if not same and _is_offered(following[: word.start()], following[end:]):
                raise InputError(_TWO_ANSWERS)
        return action

    def _mention(self, text: str) -> tuple[float, str] | None:
        """The answer that the first few words would be, and those words."""
        for words in _first_words(text, most=3):
            with contextlib.suppress(InputError):
                return self.read(words), words
        return None


def _is_ours(label: re.Match[str]) -> bool:
    """Not so in "player_1's answer: 300". Nor is the word a label merely because a line ends with it."""
    line = label.string[max(label.start() - 40, 0) : label.start()].rpartition("\n")[2]
    return not _NOT_OURS.search(line) and (label[0][-1] in ":=\uff1a s" or _starts_line(label))


def _starts_line(label: re.Match[str]) -> bool:
    before = label.string[max(label.start() - 40, 0) : label.start()].rpartition("\n")[2]
    return len(before.split()) <= 2 and not label[0].lower().endswith(" is") and '"' not in before[1:]


def _first_sentence(text: str) -> str:
    end = _SENTENCE_END.search(text)
    return text[: end.start() if end else None].strip()


def _first_words(text: str, most: int = _LONGEST_ANSWER) -> Iterator[str]:
    """The ways in which the first sentence could begin with an answer, from the longest."""
    sentence = _first_sentence(text[:400])
    for word in reversed(list(_WORD.finditer(sentence))[:most]):
        words = sentence[: word.end()]
        if word[0].lower() in ("in", "a", "at", "as") and word.end() < len(sentence):
            continue  # "8849 in total" is not in inches
        if word[0][-1] in "'\"" and re.search(r"\d'", words):  # feet and inches
            yield words
        yield words.rstrip(_CLOSING)


def _is_offered(before: str, after: str) -> bool:
    """Whether a value that comes after the answer is put forward in its place, rather than mentioned."""
    sentence = re.split(r"[.!?] |\n", before)[-1]
    if _ABOUT_SOMETHING_ELSE.search(sentence) and not _ALTERNATIVE.search(sentence):
        return False
    adjacent = sentence == before and "(" not in before and len(re.findall(r"\w+", before)) <= 1
    adjacent &= not re.search(r"(?i)since|because|as\b", before)
    ends_clause = re.match(r" ?(?:[.,;!?)]|\n|$)", after) is not None
    return adjacent or ends_clause or not sentence.strip() or _ALTERNATIVE.search(before) is not None
