"""Backs up a whole home, and restores it on this machine or another."""
