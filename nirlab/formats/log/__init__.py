"""Finds the dumps in a log, and tells which shader each is of, without reading them."""
