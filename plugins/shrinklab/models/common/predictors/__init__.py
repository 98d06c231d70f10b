"""What the two predictors share: parameters, the run on given moments or on a table, and its report."""
