"""What follows the cut: better borders, outliers and membership strengths."""
