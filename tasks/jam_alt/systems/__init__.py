"""The built-in transcribers. Only `catalog` can be imported without the extras."""
