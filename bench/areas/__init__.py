"""A module for each area. Its docstring is its heading, and BENCHMARKS lists its functions.

A benchmark takes a harness.lab.Lab and yields harness.table.Row objects.
"""
