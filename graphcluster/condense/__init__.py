"""Shrinking large inputs before they are partitioned."""
