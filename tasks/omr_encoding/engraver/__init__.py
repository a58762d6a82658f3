"""Turns scores into agnostic and **kern* staves."""
