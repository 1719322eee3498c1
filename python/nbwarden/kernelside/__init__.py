"""Code that is sent to a kernel as text. It may use the standard library and IPython alone."""
