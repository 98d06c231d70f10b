"""What `dictionary-lista` and `general-lista` share: all but their choice of architecture."""
