"""Parameters, checks and plots that several models share."""
