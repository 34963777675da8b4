"""The manual's tables of options follow from the code's. `--snapshot-update` writes them."""

import re
from pathlib import Path

from pbench_fixtures.config.options import SECTIONS

PAGE = Path(__file__).parents[2] / "docs" / "reference" / "options.md"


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
