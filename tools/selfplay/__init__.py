"""Makes the pretrained Records agents, and the figures on self-play and exploitability."""
