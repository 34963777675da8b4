"""The manual: its links, and its tables of options, which `--snapshot-update` writes."""

import re
from pathlib import Path

from pbench_fixtures.config.options import SECTIONS

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs" / "reference" / "options.md"


def table(options):
    lines = ["| Option | Default | Meaning |", "|---|---|---|"]
    for option in options:
        usage = f"`{option.flag} {option.metavar}".rstrip() + "`"
        usage += ", repeatable" * (option.form == "list")
        more = f". [More]({option.see})" if option.see else ""
        lines.append(f"| {usage} | {option.default} | {option.meaning}{more} |")
    return "\n".join(lines) + "\n"


def test_the_manual_has_every_option(request):
    page = PAGE.read_text()
    for title, options in SECTIONS.items():
        before, _, after = re.split(rf"(?<=## {title}\n\n)(\|.*\n)+", page)
        page = before + table(options) + after
    if request.config.getoption("update_snapshots"):
        PAGE.write_text(page)
    assert PAGE.read_text() == page, "Run: pytest tests/config --snapshot-update"


def prose(page):
    return re.sub(r"(?s)```.*?```|`[^`\n]*\]\([^`\n]*`", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_the_readme_leads_to_every_page():
    pages = sorted((ROOT / "docs").rglob("*.md"))
    broken, from_readme = [], set()
    for page in (*ROOT.glob("*.md"), *pages):
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
            name, _, anchor = link.partition("#")
            target = (page.parent / name).resolve() if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
            if page.name == "README.md":
                from_readme.add(target)
    assert broken == []
    assert set(pages) <= from_readme
