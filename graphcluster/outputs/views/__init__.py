"""Ways to look at a result: a summary, plots, and a page for exploring the hierarchy."""
