"""Running systems on datasets."""
