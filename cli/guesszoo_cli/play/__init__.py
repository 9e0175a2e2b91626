"""Both games at the terminal, for people against agents."""
