"""LASSO solvers: batches of signals, whole pictures and regularisation paths."""
