"""The ways out: summaries and plots, files for other programs, and the saved result."""
