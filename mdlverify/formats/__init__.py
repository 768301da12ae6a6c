"""Files that users read and write."""
