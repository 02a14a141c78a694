"""Keeps `lookalike` importable where 0.1.0 had it."""

from nezuban_common.toml_reader import lookalike

__all__ = ["lookalike"]
