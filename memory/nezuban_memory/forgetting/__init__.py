"""Erase turns from all of a memory, and find the copies that remain."""
