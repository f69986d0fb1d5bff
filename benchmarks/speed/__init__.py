"""Time and memory, as named cases."""
