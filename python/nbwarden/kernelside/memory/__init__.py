"""Measures a cell's memory, and says when the cell must stop."""
