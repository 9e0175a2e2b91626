"""Makes the figures in docs/language_models.md and docs/questions.md."""
