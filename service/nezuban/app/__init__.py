"""The operations that the command line, the console, the API and MCP share."""
