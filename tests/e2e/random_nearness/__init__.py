"""Random joins by nearness, and their rows by trying every pair in NumPy."""
