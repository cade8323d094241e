"""The manual's pages, and running their examples."""

import re
import shlex
import subprocess
from pathlib import Path

from support import ROOT
from wimble import cli

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_COMMAND = re.compile(r".*<<END\n(?:.*\n)*?END\n|.+\n")
_BUILDS = re.compile(r"^(make|cmake|ninja|pip|pytest|python) ", re.MULTILINE)


def examples(page: Path) -> list[tuple[str, str]]:
    """Each one's language and text. Those that build or time Wimble are left to CI's own steps."""
    return [
        (language, text)
        for language, text in BLOCK.findall(page.read_text())
        if language in ("python", "sh")
        and not text.startswith("# Not run")
        and not (language == "sh" and _BUILDS.search(text))
    ]


def run(blocks: list[tuple[str, str]]) -> None:
    """In order and in the current folder, as a reader would."""
    assert blocks
    names: dict[str, object] = {}
    for language, text in blocks:
        if language == "python":
            exec(text, names)
            continue
        for command in _COMMAND.findall(text):
            if command.startswith("wimble "):  # Here, since an interpreter is slow to start.
                assert cli.run(shlex.split(command, comments=True)[1:]) == 0, command
            else:
                subprocess.run(["sh", "-ec", command], check=True)
