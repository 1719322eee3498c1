"""Gets what a cell prints to its client: within bounds, in its place, and past a crash."""
