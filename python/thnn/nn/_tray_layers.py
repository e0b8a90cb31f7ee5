"""Exports that move into _classes.py."""
