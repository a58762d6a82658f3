"""A few-shot selectional auto-encoder: it learns the layers from a few annotated patches."""
