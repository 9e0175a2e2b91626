"""People against agents, at the terminal and in the browser. One `Session` stands behind both."""
