"""Shows the rules what Python and its standard library are about to do."""
