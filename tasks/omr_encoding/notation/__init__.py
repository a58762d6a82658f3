"""The symbols on both sides of the translation, and the pitch arithmetic between them."""
