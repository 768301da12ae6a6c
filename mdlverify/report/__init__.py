"""Results worded for people."""
