"""Answers HTTP requests from the recordings in `cachy.jsonl`."""
