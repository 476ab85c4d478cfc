"""Single cells and columns of them, as text, numbers and times."""
