"""The condition paper's RVFLN, and its search by PSO."""
