"""Trees as plain arrays, and the walk down them."""
