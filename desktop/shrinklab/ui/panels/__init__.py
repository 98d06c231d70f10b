"""The panels around the plots: data, runs, queue and log."""
