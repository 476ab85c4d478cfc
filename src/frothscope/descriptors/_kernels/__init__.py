"""Compiled loops of the frozen network. They trust their arguments."""
