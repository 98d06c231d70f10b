"""Everything between the plugins and the fronts, without Qt: data, jobs, runs, sessions, figures."""
