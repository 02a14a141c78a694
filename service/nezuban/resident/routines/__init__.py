"""Prompts that no person sends: routines, and the one that carries on after a cut-off."""
