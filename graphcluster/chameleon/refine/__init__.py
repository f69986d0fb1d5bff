"""What follows the cut: least sizes, outliers, strengths, and labels for rows."""
