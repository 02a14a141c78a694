"""Types briefings, messages and kept drafts into an agent, and proves that they arrived."""
