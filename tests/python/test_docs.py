"""The manual's examples run, and its links lead somewhere."""

import re

import pytest

import manual
from support import ROOT

# remote/test_s3_tables.py and ray_cases.py run the examples that need a server or a cluster.
_ELSEWHERE = re.compile(r"s3://|wimble\.ray")
_EXAMPLES = {
    page.name: [block for block in manual.examples(page) if not _ELSEWHERE.search(block[1])]
    for page in manual.PAGES
    if page.name != "gpu.md"  # Its examples need a GPU.
}


@pytest.mark.parametrize("name", [name for name, blocks in _EXAMPLES.items() if blocks])
def test_examples(name, tmp_path, monkeypatch):
    """A page that does not start from nothing goes on from the README's example."""
    monkeypatch.chdir(tmp_path)
    blocks = _EXAMPLES[name]
    stands_alone = any("import wimble" in text or language == "sh" for language, text in blocks)
    manual.run(blocks if stands_alone else _EXAMPLES["README.md"] + blocks)


def prose(page):
    return manual.BLOCK.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """Each local link's file, and its anchor."""
    targets = re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in targets]


def test_links():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in manual.PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_the_readme_lists_every_page():
    readme, *others = manual.PAGES
    assert set(others) <= {target for target, _ in links(readme)}


def test_make_targets_exist():
    text = "".join(page.read_text() for page in manual.PAGES)
    named = re.findall(r"`make ([\w-]+)", text)
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert named and set(named) <= set(targets)
