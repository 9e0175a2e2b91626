"""The table in the browser, which `guesszoo serve` opens."""
