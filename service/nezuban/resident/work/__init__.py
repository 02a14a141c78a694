"""What a restart does to the work in hand, and what the next agent is told of it."""
