"""What to set, from tables of tests or of plant history. It sees no pictures and no sockets."""
