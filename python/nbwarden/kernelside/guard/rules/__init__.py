"""Decides which code is guarded, and whether an effect of it may happen."""
