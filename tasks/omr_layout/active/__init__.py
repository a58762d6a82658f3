"""Active learning: choose a patch, have it annotated, train, and choose again."""
