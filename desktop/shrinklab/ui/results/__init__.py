"""The middle of the window: a run, a comparison of runs, or the welcome."""
