import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.judges.cases import RIGHT, UNSURE, WRONG, outcome

SAME = {
    "5√2": [
        *("5 \\sqrt { 2 }", "5*sqrt(2)", "√50", "10/√2", "\\frac{10}{\\sqrt{2}}", "5√2 ≈ 7.07"),
        *("$5\\sqrt2$", "d = 5√2", "5√2 cm", "5 \\cdot \\sqrt{2}", "√(25 + 25) = 5√2"),
    ],
    "\\frac{5\\pi}{6}": ["5π/6", "5*pi/6", "\\dfrac{5}{6}\\pi", "(5/6)π", "\\frac{10 \\pi}{12}"],
    "\\frac{1+\\sqrt{5}}{2}": ["(√5 + 1)/2", "1/2 + √5/2", "\\frac{2}{\\sqrt{5}-1}"],
    "-\\frac{\\sqrt{3}}{2}": ["-√3/2", "\\frac{-\\sqrt{3}}{2}"],
    "x^2 - 1": ["x² − 1", "x**2 - 1", "(x-1)(x+1)", "x^{2}-1"],
    "y = 3x + 2": ["y=2+3x", "3x+2", "y = 3*x + 2"],
    "x^2 + y^2 = 9": ["y² + x² = 9"],
    "\\frac{a+b}{2}": ["(a + b)/2", "a/2 + b/2"],
    "2^{10}": ["1024", "2¹⁰"],
    "4×10^{-3}": ["4 \\times 10⁻³", "0.004"],
    "9π cm^2": ["9\\pi", "9π cm²"],
    "\\sqrt[3]{2}": ["∛2", "2^(1/3)"],
    "2\\sin(x)": ["2 sin x", "sin(x) + sin(x)"],
    "(1, √2)": ["(1,\\sqrt{2})"],
    "x ≤ √2": ["x \\le \\sqrt{2}"],
    "20": [
        "4 x 5 = 20",
        "2 x 2 x 5 = 20",
        "4 times 5 equals 20",
        "(3 + 1) · 5 = 20",
        "2x + 4 = 20",
    ],
    "18": ["3 rows x 6 seats = 18", "30 - 5 - 4 - 2 - 1 = 18"],
    "-0.5": ["-\\frac{1}{2}", "-\\frac12"],
}
DIFFERENT = {
    "5√2": [
        *("5/√2", "5-√2", "-5√2", "√2/5", "2√5", "52", "5√2/2", "1 - 5√2", "5√2 - 1", "15√2"),
        *("\\frac{5}{\\sqrt{2}}", "5√2 or 5√3", "not 5√2", "5√2 + x", "negative 5√2", "±5√2"),
        *("half of 5√2", "5√2 squared", "x > 5√2", "5√2, 7", "5√2 = 9", "5√2π", "7.0710678118655"),
    ],
    "\\frac{5\\pi}{6}": ["5π", "5/6", "\\frac{5}{6\\pi}", "5/6π", "-5π/6", "π/6", "56π"],
    "\\frac{1+\\sqrt{5}}{2}": ["1+√5/2", "\\frac{1-\\sqrt{5}}{2}", "\\sqrt{\\frac{1+5}{2}}"],
    "√(x+1)": ["√x + 1"],
    "x^2 - 1": ["x^2 + 1", "x^(2-1)", "x^2/1", "x^21", "2x - 1", "y^2 - 1"],
    "y = 3x + 2": ["y = 3(x + 2)", "x = 3x + 2", "y = -3x + 2", "y = 3/x + 2"],
    "x^2 + y^2 = 9": ["9", "x^2 - y^2 = 9"],
    "\\frac{a+b}{2}": ["a + b/2", "(a - b)/2"],
    "\\frac{1}{2x}": ["\\frac{1}{2}x", "x/2"],
    "x - 1": ["x/1", "x 1", "1 - x"],
    "2x": ["2/x", "2 - x", "-2x"],
    "a/b": ["a-b", "ab", "b/a"],
    "-x": ["x"],
    "x+1": ["floor(x+1)", "⌊x+1⌋", "(x+1)'", "|x+1|"],
    "√7": ["more than √7", "√7 million", "√7%", "–√7", "∓√7", "√7 over two"],
    "2R": ["2/R"],
    "2a": ["2/a", "-2a"],
    "(1, 2)": ["(1, √2)", "(1, 2π)"],
    "9π cm^2": ["9π m²", "9π cm"],
    "(1, √2)": ["(1, -√2)", "[1, √2]", "(1/√2)"],
    "x ≤ √2": ["x ≥ √2", "x ≤ -√2"],
    "6": ["6 - 2√2", "6/x", "x/6", "x - 6", "sqrt(6)", "(1+2)/6", "\\frac{6}{\\pi}", "6 x 2 = 12"],
    "0.5": ["-\\frac{1}{2}", "\\frac{x+1}{2}", "\\frac{1}{2x}", "\\frac{1}{2}x"],
    "23": ["2**3"],
    "640×480": ["480×640"],
    "b-12-3": ["b-3-12"],
}
FRAMES = ("{}", "Answer: {}", "So we get \\boxed{{{}}}.", "The result is {}.")


def pairs(table):
    return [(reference, reply) for reference, replies in table.items() for reply in replies]


@pytest.mark.parametrize(("reference", "reply"), pairs(SAME))
def test_an_equal_formula_is_right(reference, reply):
    assert [outcome(frame.format(reply), reference) for frame in FRAMES] == [RIGHT] * len(FRAMES)


@pytest.mark.parametrize(("reference", "reply"), pairs(DIFFERENT))
def test_another_formula_earns_nothing(reference, reply):
    assert RIGHT not in [outcome(frame.format(reply), reference) for frame in FRAMES]


@pytest.mark.parametrize(
    ("reply", "expected"), [("5/√2", WRONG), ("7", WRONG), ("7.07", UNSURE), ("10/2√2", UNSURE)]
)
def test_a_rounded_or_ambiguous_formula_is_unread(reply, expected):
    assert outcome(reply, "5√2") == expected


def test_a_question_that_asks_for_a_form_gets_no_credit_for_another():
    assert outcome("√50", "5√2", question="Simplify √50.") == UNSURE
    assert outcome("5\\sqrt{2}", "5√2", question="Simplify √50.") == RIGHT


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("\\boxed{\\frac{\\pi}{4}}", "A"),
        ("It is 3π/4.", "B"),
        ("Answer: (B) \\frac{3\\pi}{4}", "B"),
        ("B. 3π/4", "B"),
        ("\\boxed{6 - 2\\sqrt{3}}", "C"),
        ("6 - √12", "C"),
        ("6", "D"),
        ("2√3", "E"),
        ("5π/4", ""),
        ("6 + 2√3", ""),
        ("2/√3", ""),
        ("(A) 3π/4", ""),
        ("a^2", ""),
    ],
)
def test_a_formula_picks_only_the_option_that_it_equals(reply, letter):
    options = ("$\\frac{\\pi}{4}$", "\\frac { 3 \\pi } { 4 }", "6-2\\sqrt{3}", "6", "2√{3}")
    right = [each for each in "ABCDE" if outcome(reply, each, choices=options) == RIGHT]
    assert "".join(right) == letter


@pytest.mark.parametrize(
    "reply",
    [
        "9^9^9^9",
        "5√2 × 1^(9^9^2)",
        "5√2 × 9^(10^40 + 10^20 - 10^40)",
        "5√2 (a+b+c+d)^40/(d+c+b+a)^40",
        "5√2 + √(√2 + √3 - √(5 + 2√6))",
        "5√2/0",
        "5√2 + 0.0000001 × 1.0000001^exp(10 ln(4))",
        "(" * 3000 + "√2" + ")" * 3000,
        "\\frac{" * 3000,
        "x+" * 8000,
        "__import__('os').getcwd()",
    ],
    ids=range(11),
)
def test_a_hostile_formula_is_refused_quickly(reply):
    start = time.thread_time()
    assert outcome(f"Answer: {reply}", "5√2") != RIGHT
    assert time.thread_time() - start < 1


def test_formulas_are_compared_in_threads():
    with ThreadPoolExecutor(4) as pool:
        found = set(pool.map(lambda n: outcome(f"√{7 * n * n}", f"{n}√7"), range(2, 30)))
    assert found == {RIGHT}


def test_sympy_is_imported_only_for_a_proof():
    code = (
        "import sys; from pbench_fixtures import verify\n"
        "for reply in ('It is 7.', '5/√2', '√50'):\n"
        "    verify(reply, [{'answer': '5√2'}]); print('sympy' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.split() == ["False", "False", "True"]
