"""Chameleon clustering for points and graphs."""
