"""The LASSO for whole pictures, with operators in place of a stored matrix."""
