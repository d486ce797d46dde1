import html
import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biomedqa.data.exports.markup import plain_text, strip_markup


@pytest.mark.parametrize(
    "source, text",
    [
        ("3 x 10<sup>9</sup>/L and 10 <sup>-4</sup> M", "3 x 10^9/L and 10^-4 M"),
        ("10<SUP>-</SUP><SUP>3</SUP>", "10^-3"),
        ("10&lt;sup&gt;5&lt;/sup&gt; (p &amp;lt; 0.01)", "10^5 (p < 0.01)"),
        ("cut short at 10<sup>6", "cut short at 10^6"),
        ("was 0.5.<sup>12</sup> The 2<sup>nd</sup>", "was 0.5.^12 The 2nd"),
        ("[<sup>3</sup>H]dTTP, Ca<sup>2+</sup>, CD8<sup>+</sup>", "[3H]dTTP, Ca2+, CD8+"),
        ("PM<sub>10</sub>, O<inf>2</inf>, log<sub>10</sub>5, 10<sub>2</sub>", "PM10, O2, log10 5, 10_2"),
        ("2<sup>1</sup>/<sub>2</sub> years", "2 1/2 years"),
        ("2<math><mfrac><mn>3</mn><mn>4</mn></mfrac></math>", "2 3/4"),
        (
            "<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><msqrt><mn>2</mn></msqrt></mfrac></math>",
            "(a+1)/(√(2))",
        ),
        ("<math><semantics><mn>5</mn><annotation>5</annotation></semantics></math>", "5"),
        ("<h3>Aim</h3>To count.<h3>Results:</h3>12 died.", "Aim: To count. Results: 12 died."),
        ("<jats:sec><jats:title>Aim</jats:title><jats:p>One 1</jats:p><jats:p>2</jats:p></jats:sec>", "Aim: One 1 2"),
        ("in rats.<b>Results</b>The <i>Quo</i>rvex<br>rose", "in rats. Results The Quorvex rose"),
        ('<a href="x">5&ndash;7&nbsp;&#x3bc;g</a><!-- note --><script>x()</script>', "5–7 μg"),
    ],
)
def test_markup_becomes_text(source, text):
    assert plain_text(source) == text


@pytest.mark.parametrize(
    "text",
    [
        "p < 0.05 in those aged > 3",
        "p<0.05 and n>3",
        "if a<b and c>3",
        "0.1<p>0.05",
        "Apc<Min> mice with c.35G>A",
        "R&D at AT&T; &parameter",
    ],
)
def test_text_that_only_looks_like_markup_stays(text):
    assert plain_text(text) == text
    assert plain_text(f"<p>{html.escape(text)}</p>") == text or "<p>" in text


@given(st.lists(st.tuples(st.integers(0, 999), st.sampled_from(["sup", "sub", "inf", "p", "h4", "td"])), max_size=6))
def test_numbers_never_run_together(parts):
    source = "7" + "".join(f"<{tag}>{number}</{tag}>7" for number, tag in parts)
    assert re.findall(r"\d+", plain_text(source)) == re.findall(r"\d+", re.sub("<.*?>", " ", source))


@given(
    st.lists(st.sampled_from(["&lt; ", "<i>a</i> ", "10<sup>2</sup> ", "<h4>Aim</h4>", "<br> ", "QRV1 "]), max_size=9)
)
def test_spans_follow_their_text(parts):
    source = "".join(parts)
    text, spans = strip_markup(source, [found.span() for found in re.finditer("QRV1", source)])
    assert spans == [found.span() for found in re.finditer("QRV1", text)]


def test_mentions_keep_their_offsets(read):
    title, abstract = "<i>QRV1</i> &amp; gout", "At p &lt; 0.05, CO<sub>2</sub> and QRV1 rose."
    source = f"{title} {abstract}"
    spans = [found.span() for found in re.finditer("QRV1|gout|CO<sub>2</sub>", source)]
    lines = "".join(f"1\t{start}\t{end}\t{source[start:end]}\tGene\t5\n" for start, end in spans)
    (paper,) = read("a.pubtator", f"1|t|{title}\n1|a|{abstract}\n{lines}")
    assert paper.text == "QRV1 & gout At p < 0.05, CO2 and QRV1 rose."
    assert [(one.start, one.text) for one in paper.mentions] == [(0, "QRV1"), (7, "gout"), (25, "CO2"), (33, "QRV1")]


@pytest.mark.parametrize("piece", ["<sup>", "<math>", "<!--", "<b x=1 ", "&amp;", "<i>a</i>"])
def test_repeated_markup_takes_linear_time(piece):
    start = time.process_time()
    plain_text(piece * 20_000 + "<b>")
    assert time.process_time() - start < 3
