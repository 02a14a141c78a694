"""Search all of a memory, and show what was found."""
