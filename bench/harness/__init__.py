"""Runs commands side by side, and sets their figures against targets."""
