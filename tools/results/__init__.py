"""Makes the pretrained agents, and the figures of docs/results.md."""
