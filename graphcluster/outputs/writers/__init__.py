"""From a result to files for other programs."""
