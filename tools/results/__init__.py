"""Makes the figures of docs/results.md."""
