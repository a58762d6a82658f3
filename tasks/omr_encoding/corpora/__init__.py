"""Readers for the layouts that corpora come in."""
