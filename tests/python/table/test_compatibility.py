"""Wimble beside the installed pylance, and beside what docs/compatibility.md says of the two."""

import contextlib
import importlib
import re

import programs
import pytest
import surface

import wimble
from support import ROOT

PAGE = (ROOT / "docs" / "compatibility.md").read_text()
# The page gives the reason for each.
OTHER_DEFAULTS = {("commit", "max_retries"), ("commit_batch", "max_retries")}
# These hand their arguments to pyarrow or to io, or take only the first few by position.
PASSED_ON = {"join", "readinto", "nearest"}


def listed(heading):
    """The rows of the page's table under this heading: the names in each of its two cells."""
    section = PAGE.partition(f"### {heading}\n")[2].partition("\n#")[0]
    rows = re.findall(r"^\| (`.*?) \| (.*) \|$", section, re.MULTILINE)
    assert rows
    return [[re.findall(r"`([^`]+)`", cell) for cell in row] for row in rows]


@pytest.fixture(scope="module")
def surfaces(pylance):
    return surface.describe("wimble"), pylance.call(surface.describe, "lance")


def _run_all(library):
    return [programs.run(library, program) for program in programs.load()]


def test_programs_give_the_same_results(pylance):
    results = zip(programs.load(), _run_all("wimble"), pylance.call(_run_all, "lance"), strict=True)
    faults = [
        f"{program}\n    {difference}"
        for program, ours, theirs in results
        for difference in programs.differences(ours, theirs)
    ]
    assert not faults, "\n".join(faults)


def signature_faults(function, ours, theirs):
    positions = [[name for name, by_position, _ in each if by_position] for each in (ours, theirs)]
    takes_any = ("**", False, None) in ours
    refused = {name for _, names in listed("Arguments") for name in names}
    if positions[0][: len(positions[1])] != positions[1]:
        yield f"by position it takes {positions[0]}, and not {positions[1]}"
    defaults = {name: default for name, _, default in ours}
    for name, _, default in theirs:
        if name not in defaults:
            if name != "**" and not takes_any and name not in refused:
                yield f"it lacks {name}"
        elif default not in (None, defaults[name]) and (function, name) not in OTHER_DEFAULTS:
            yield f"{name} is {defaults[name]} by default, and not {default}"


def test_signatures(surfaces):
    ours, theirs = surfaces
    faults = [
        f"{owner}.{name}: {fault}"
        for owner, members in theirs.items()
        for name, parameters in members.items()
        if parameters is not None and name in ours[owner].keys() - PASSED_ON
        for fault in signature_faults(name, ours[owner][name], parameters)
    ]
    assert not faults, "\n".join(faults)


def test_the_page_lists_exactly_the_names_that_are_left_out(surfaces):
    ours, theirs = surfaces
    missing = {
        (owner, name) for owner in theirs for name in theirs[owner].keys() - ours[owner].keys()
    }
    assert missing == {(owner, name) for (owner,), names in listed("Names") for name in names}


def test_methods_that_are_left_out_say_so():
    owners = surface.owners("wimble")
    for (owner,), names in listed("Names"):
        for name in names if isinstance(owners[owner], type) else ():
            with pytest.raises(wimble.UnsupportedError, match=name):
                getattr(owners[owner], name)()


@pytest.mark.parametrize(
    "path", ["FFILanceTableProvider", "query.MatchQuery", "torch.data.LanceDataset"]
)
def test_classes_that_come_later_can_be_imported(path):
    module, _, name = f"wimble.{path}".rpartition(".")
    with pytest.raises(wimble.UnsupportedError, match=name):
        getattr(importlib.import_module(module), name)("anything")


def test_arguments_that_are_left_out_say_so(tmp_path):
    calls = surface.calls(tmp_path)
    for functions, arguments in listed("Arguments"):
        for function, keywords in map(calls.__getitem__, functions):
            for argument in arguments:
                name, _, value = argument.partition("=")
                with pytest.raises(wimble.UnsupportedError):
                    function(**keywords | {name: eval(value) if value else True})


WRONG = [object(), None, -1, 0, 2**40, 2**63, 2**70, 1.5, "", "x", "\ud800", b"x"]
WRONG += [[object()], [-1], [2**40], ["x"], [[]], (1, 2), {1: object()}, {"x": object()}]


@pytest.mark.filterwarnings("ignore:use_legacy_format")
def test_a_wrong_argument_gives_a_wimble_error_and_an_unknown_one_fails(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    faults = []
    for label in surface.calls(tmp_path):
        function, keywords = surface.calls(tmp_path)[label]
        for name, _, _ in surface.parameters(function, is_built=True):
            for value in WRONG if name != "**" else ():
                try:
                    with contextlib.suppress(wimble.Error):
                        function(**keywords | {name: value})
                except Exception as error:
                    faults.append(f"{label}({name}={value!r}): {error!r:.200}")
        function, keywords = surface.calls(tmp_path)[label]
        with pytest.raises((TypeError, wimble.InvalidArgumentError)):
            function(**keywords, misspelt=1)
        function(**keywords)
    assert not faults, "\n".join(faults)
