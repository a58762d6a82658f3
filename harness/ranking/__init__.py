"""Stored entries side by side: standings, paired tests, comparisons and exported tables."""
