"""Builds the Records question bank from public tables. See docs/questions.md."""
