"""How other processes find, start and ask the daemon, and the records that it answers with."""
