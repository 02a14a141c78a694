"""Save a new stratum: an agent's note, a person's file, or a rescue."""
