"""The built-in models, one plugin a folder."""
