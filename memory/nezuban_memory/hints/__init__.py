"""Excerpts of older memory that go with a prompt."""
