"""Run notebooks with time limits and a guard against unapproved effects."""
