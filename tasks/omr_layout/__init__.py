"""OMR layout analysis: which pixels of a page are staff lines, notes, text or background."""
