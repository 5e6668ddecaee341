"""Fills the page of commands from the program's own help, so that the two cannot differ."""

from typing import Any

from typer.main import get_command
from typer.testing import CliRunner

from cheeger.cli.app import build_app


def on_page_markdown(markdown: str, **context: Any) -> str:
    """Put each command's help in place of the marker."""
    if "<!-- commands -->" not in markdown:
        return markdown
    app = build_app()
    helps = {
        name: CliRunner().invoke(app, [name, "--help"], prog_name="cheeger").output
        for name in get_command(app).commands
    }
    sections = (f"## {name}\n\n```text\n{text}```\n" for name, text in helps.items())
    return markdown.replace("<!-- commands -->", "\n".join(sections))
