import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pbench_fixtures import verify
from pbench_fixtures.scoring.metrics.markdown import markdown
from pbench_fixtures.scoring.metrics.markdown.page import read_page
from pbench_fixtures.suites.synthetic import pages, series
from pbench_fixtures.suites.synthetic.marks import SIDE, Text

TOP = "# Oak Deli\n\nPrices from 1 May, which include the tax.\n\n- Open daily\n- Cash only\n\n"
ROWS = [
    ("Item", "Size", "Stock", "Price"),
    ("Tea", "200", "14", "$2.50"),
    ("Soup", "350", "8", "$10.00"),
    ("Bun", "80", "31", "$4.25"),
]


def pipes(rows=ROWS, pad=""):
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join(f"|{pad}" + f"{pad}|{pad}".join(line) + f"{pad}|" for line in lines)


def html(rows=ROWS, gap=""):
    body = gap.join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f"<table>{gap}{body}{gap}</table>"


PAGE = TOP + pipes()


def score(reply, answer=PAGE):
    return verify(reply, easy_wrong={"metric": "markdown", "answer": answer}).score


@pytest.mark.parametrize(
    "reply",
    [
        TOP + pipes(pad="    "),
        TOP + html(),
        TOP + html(gap="\n\n      "),
        TOP + html().replace("</td>", "").replace("</tr>", ""),
        TOP + pipes([("",) * 4, *ROWS]),
        PAGE.replace("\n", "\r\n"),
        PAGE.replace("# Oak Deli", "Oak Deli\n===").replace("- ", "* "),
        PAGE.replace("daily\n", "daily\n\n").replace("May, ", "May,\n"),
        PAGE.replace("Tea", "**Tea**").replace("$", "\\$"),
        f"```markdown\n{PAGE}\n```",
        f"~~~text\n{PAGE}\n~~~",
        f"Here is the page:\n```\n{PAGE}\n```",
        f"{TOP}```html\n{html()}\n```",
        f"```markdown\n{TOP}```\n```markdown\n{pipes()}\n```",
        f"---\nlanguage: en\n---\n<|ref|>title<|/ref|><|det|>[[1, 2, 3, 4]]<|/det|>\n{PAGE}",
        PAGE.replace("|---|", "|", 1),
        PAGE.replace("- ", "\u2022 "),
        TOP + html().replace("Tea", "**Tea**").replace("200", "$200$"),
        f"Here is the page:\n\n```md\n{PAGE}\n```\nAnything else?",
        "<!DOCTYPE html><html><head><title>x</title><style>p {}</style></head><body>\n\n"
        "    <h1>Oak Deli</h1><p>Prices from 1&nbsp;May, which include the tax.</p>"
        f"<ul><li>Open daily<li>Cash only</ul>{html()}</body></html>",
    ],
)
def test_markup_that_renders_alike_scores_alike(reply):
    assert (score(reply), score(PAGE, reply)) == (1, 1)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (f"Chapter 1 {'.' * 60} 9", "Chapter 1 . . . . 9"),
        (r"So \(x^2\) and \[y = 1\]", "So $x^2$ and $$y = 1$$"),
        ("\u2611 Paid\n\u2610 Sent", "- [x] Paid\n- [ ] Sent"),
        (f"{html()}\n## Notes\n- a", f"{pipes()}\n\n## Notes\n\n- a"),
        (f"<html><body>{html()}</body></html>\n\n## Notes", f"{pipes()}\n\n## Notes"),
        (html([("a", "$x<y$")]), pipes([("a", "$x<y$")])),
        ("<h1>Title</h1>\n\n    <p>Hello there.</p>", "# Title\nHello there."),
    ],
)
def test_dialects_of_one_page_score_alike(one, other):
    assert score(one, other) == 1


@pytest.mark.parametrize(
    ("answer", "reply"),
    [
        (f"# Menu\n\n```html\n{html()}\n```\nThank you.", pipes()),
        (html([("a", "<LOD")]), html([("a", "<LOQ")])),
        ("Run git clone <repository>", "Run git clone <branch>"),
        ("So $a<b and it converges c>d$", "So $a<b and it diverges c>d$"),
        (f"Use the <title> tag.\n\n{PAGE}", "Use the <title> tag."),
        ("1984. A good year", "2019. A good year"),
        ("It is 234", "It is 2*3*4"),
        ("~~20.00~~ 15.00", "20.00 ~~15.00~~"),
        ('Paid <input type="checkbox" checked>', 'Paid <input type="checkbox">'),
        ("Text\n\n[^1]: Ibid.", "Text\n\n[^1]: Idem."),
        ("|a|b|\n|-|-|\n|Tea|1|2.50|", "|a|b|\n|-|-|\n|Tea|1|9.99|"),
        (PAGE, PAGE + "\n\n\ud83d"),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_no_text_is_lost_as_markup(answer, reply):
    assert 0 < score(reply, answer) < 1


def test_wrong_prices_cost_far_more_than_their_characters():
    wrong = PAGE.replace("2.50", "2.60").replace("10.00", "16.00").replace("4.25", "4.26")

    value, reason = markdown(wrong, [PAGE])

    assert 0.5 < value <= 0.85
    assert reason.count("expected") == 3
    assert 'table 1, row 3, "Price": expected "$10.00", got "$16.00"' in reason
    assert score(PAGE.replace("2.50", "2.60")) < score(PAGE.replace("Soup", "Soap")) - 0.04


@pytest.mark.parametrize("separator", ["|", " "])
def test_a_page_on_one_line_has_lost_its_structure_and_its_table(separator):
    assert 0.1 < score(" ".join(PAGE.replace("|", separator).split())) <= 0.6


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (TOP + pipes([*ROWS[:1], *ROWS[2:]]), 'table 1, row 2: missing "Tea | 200 | 14 | $2.50"'),
        (TOP + pipes([*ROWS, ROWS[1]]), 'table 1, row 5: extra "Tea | 200 | 14 | $2.50"'),
        (PAGE.replace("# ", "## "), '"Oak Deli": expected heading 1, got heading 2'),
        (PAGE.replace("- Cash only\n", ""), 'missing bullet at level 1 "Cash only"'),
        (PAGE.replace("include", "exclude"), 'paragraph: expected "include the tax.", got "ex'),
    ],
)
def test_the_reason_names_only_what_differs(reply, reason):
    value, given = markdown(reply, [PAGE])
    assert 0.7 < value < 1
    assert given.startswith(reason)
    assert ";" not in given


@pytest.mark.parametrize(
    ("cell", "written"),
    [("-5", "5"), ("(5)", "5"), ("1.5", "15"), ("10²", "102"), ("5%", "5"), ("1 2", "12")],
)
def test_what_changes_a_numbers_value_makes_it_wrong(cell, written):
    assert score(pipes([("a", "b"), ("x", written)]), pipes([("a", "b"), ("x", cell)])) < 0.8


def test_a_value_in_the_wrong_column_is_wrong_and_a_merged_cell_is_not():
    answer = pipes([("a", "b", "c"), ("x", "", "7")])
    assert score(html([("a", "b", "c"), ("x", "7")]), answer) < 0.85
    merged = '<table><tr><th>a<th>b<th>c<tr><td colspan="2">x<td>7</table>'
    assert score(merged, answer) == 1


def test_reading_order_counts_and_an_outline_alone_earns_nothing():
    first, second = "One two three four.", "Five six seven eight."
    assert score(f"{second}\n\n{first}", f"{first}\n\n{second}") < 0.5
    assert score("# Menu\n\nNothing here", "# Oak Deli\n\nOpen daily") == 0


@pytest.mark.parametrize(
    "reply", ["word " * 250_000, "<table>" + '<tr><td colspan="999" rowspan="999">x'], ids=len
)
def test_a_reply_past_the_limits_scores_0(reply):
    value, reason = markdown(reply, [PAGE])
    assert (value, "has over" in reason) == (0, True)


@given(
    st.lists(st.sampled_from([*"|-#*`\n <>!&[a1", "<table>", "<td>", "</ul>", "<div><![x", "<li>"]))
)
def test_any_text_is_a_page_that_equals_itself(pieces):
    text = "".join(pieces)
    assert markdown(text, [text])[0] == 1
    assert 0 <= markdown(text, [PAGE])[0] < 0.5


def test_the_generated_pages_say_what_their_references_do():
    for item in series.generate("synthetic-pages", pages.FORMS, 0, 6):
        texts = [mark for mark in item.media[0].source.marks if isinstance(mark, Text)]
        drawn = " ".join(text.text for text in sorted(texts, key=lambda text: (text.y, text.x)))
        (answer,) = json.loads(item.easy_wrong[0].values[1])
        markup = {"#", "|", "---"}
        assert drawn.split() == [word for word in answer.split() if word not in markup]
        assert read_page(answer).rows
        assert max(text.y for text in texts) < SIDE - 12
        assert verify(answer, easy_wrong=item.easy_wrong).score == 1
