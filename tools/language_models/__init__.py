"""Serves and scores small language models, and measures what the questions' wording gives away."""
