"""Games as web pages. The replay and the table in the browser share the drawing code in `assets/`."""
