"""Launches each kind of agent, briefs it, and reads its signals."""
