"""What the supervisor, the memory library and the service all need. It imports none of them."""
