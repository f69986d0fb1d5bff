"""What users call: the functions, the `Result` that they return, and the estimators."""
