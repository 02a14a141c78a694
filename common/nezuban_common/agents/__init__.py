"""One description of each agent. Every table of agents is derived from these.

Hooks and short commands import this package, so it uses only the standard library.
"""
