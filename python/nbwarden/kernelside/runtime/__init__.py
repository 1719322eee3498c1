"""What the rest needs of Python, IPython and the process that they run in."""
