"""Questions from The World Factbook, one module for each kind of fact."""

from ..question import Question
from . import borders, cities, countries, peaks, waters, world
from .entries import load


def questions() -> list[Question]:
    entries = load()
    topics = (peaks, cities, borders, waters, world, countries)
    return [question for topic in topics for question in topic.questions(entries)]
