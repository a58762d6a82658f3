"""Jam-ALT: lyrics transcription, scored for its words and for its formatting."""
