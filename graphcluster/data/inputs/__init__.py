"""What the caller passed, checked and turned into arrays."""
