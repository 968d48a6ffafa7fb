"""glviewer mcp"""

import argparse

from glviewer.core.base.extras import require


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none: each call names its trace."""


def run(arguments: argparse.Namespace) -> None:
    require("mcp.server.mcpserver", "`glviewer mcp`", "mcp")
    from glviewer.viewer.cli.mcp.server import make_server

    make_server().run("stdio")
