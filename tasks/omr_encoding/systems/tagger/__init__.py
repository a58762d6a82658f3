"""A translator that labels each input symbol with the factors of what it stands for."""
