"""Fixed points that predict a linear classifier's error, and their calibration on a table."""
