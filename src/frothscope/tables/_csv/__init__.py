"""Text files, which are read a block at a time."""
