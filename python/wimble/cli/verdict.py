"""Shows what `verify` found."""

import dataclasses
import json

from wimble._table.verifying import VerifyReport
from wimble.cli.terminal import printable


def print_verdict(source: str, report: VerifyReport, as_json: bool) -> None:
    if as_json:
        print(json.dumps({"ok": report.ok, **dataclasses.asdict(report)}, indent=2))
        return
    for problem in report.problems:
        print(printable(str(problem)))
    if report.ok:
        print(f"{printable(source)}: sound")
    if not report.ok and report.newest_version is not None:
        sound = report.newest_sound_version or "none"
        print(f"Newest version: {report.newest_version}. Newest sound version: {sound}.")
    if report.files_without_checksums:
        print(
            f"Files without checksums, where a changed value can go unseen:"
            f" {report.files_without_checksums:,} of {report.files:,}."
        )
