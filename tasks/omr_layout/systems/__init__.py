"""The built-in systems."""
