"""The bitset searches. Importing a module from here loads numba.

Each search is a generator of ever tighter results. It yields after every slice of work, counted in word
operations and never in time, so the caller can stop it and the outcome is the same on every run.
"""
