"""Records the output of cells until their notebook is saved, for a page that missed it."""
