"""Carried lines: the rules, decisions, to-dos and questions that go into every briefing."""
