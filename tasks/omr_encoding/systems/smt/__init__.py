"""Phrase-based statistical translation, with every step done for all staves at once."""
