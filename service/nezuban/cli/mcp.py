"""The `mcp` command, which serves one memory over MCP."""

import click

from nezuban.cli.common import memory_option
from nezuban_memory.folder import MemoryFolder


@click.command()
@memory_option
def mcp(*, folder: MemoryFolder) -> None:
    """Serve one resident's memory over MCP, on standard input and output."""
    from nezuban.mcp_server.server import build_server

    build_server(folder).run("stdio")
