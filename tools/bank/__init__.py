"""Builds the Records question bank from public tables. See README.md beside this file."""
