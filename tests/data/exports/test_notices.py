import pytest

from biomedqa.data.library import read_library

TITLE = "Quorvex shortens attacks of gout"


def standing(paper):
    return paper.notice and f"{paper.notice} notice" or paper.retracted and "retracted" or paper.concern and "concern"


@pytest.mark.parametrize(
    "fields, expected",
    [
        ("M3  - Retracted", "retracted"),
        ("M3  - Article; Retracted Publication", "retracted"),
        ("KW  - gout\nretracted article", "retracted"),
        ("N1  - Retraction in: J. 2021;2:3. PMID: 88", "retracted"),
        (f"T1  - RETRACTED ARTICLE: {TITLE}", "retracted"),
        (f"T1  - {TITLE} (Retracted article. See vol. 2, pg. 3, 2021)", "retracted"),
        ("N1  - Expression of concern in: J. 2021;2:3.", "concern"),
        (f"T1  - {TITLE} (Publication with Expression of Concern. See vol. 2)", "concern"),
        (f"T1  - Retraction notice to “{TITLE}”", "retraction notice"),
        (f"T1  - {TITLE} (Retraction of Vol 1, Pg 2, 2020)", "retraction notice"),
        (f"T1  - Retracted: {TITLE}\nPT  - Retraction of Publication", "retraction notice"),
        (f"T1  - Expression of Concern: {TITLE}", "concern notice"),
        ("T1  - Retraction of the eyelid after surgery", False),
        ("T1  - Retraction pockets of the eardrum", False),
        ("T1  - RETRACTED NIPPLES IN MOTHERS", False),
        ("T1  - Why papers are retracted\nKW  - Retraction of Publication as Topic", False),
    ],
)
def test_ris(read, fields, expected):
    assert standing(read("a.ris", f"TY  - JOUR\nAB  - Text.\n{fields}\n")[0]) == expected


@pytest.mark.parametrize(
    "column, cell, expected",
    [
        ("is_retracted", "True", "retracted"),
        ("is_retracted", "False", False),
        ("Document Type", "Retracted", "retracted"),
        ("Document Type", "Retraction", "retraction notice"),
        ("Publication Type", "Expression of Concern", "concern notice"),
    ],
)
def test_tables(read, column, cell, expected):
    assert standing(read("a.csv", f"Abstract,{column}\nIt works.,{cell}\n")[0]) == expected


@pytest.mark.parametrize(
    "notice, expected",
    [
        ("TI  - A notice.\nROF - J. 2020;1:2.\n      PMID: 1", "retracted"),
        ("TI  - A notice.\nAB  - [This retracts the article DOI: 10.5555/Q.1.].", "retracted"),
        (f"TI  - Retraction Note: {TITLE}.", "retracted"),
        ("TI  - A notice.\nECF - J. 2020;1:2. PMID: 1", "concern"),
        (f"TI  - Retraction Note: {TITLE}.\nROF - J. 2019;1:2. PMID: 88", False),
    ],
)
def test_a_notice_marks_its_paper_and_no_other(save, notice, expected):
    papers = f"PMID- 1\nTI  - {TITLE}\nAID - 10.5555/q.1 [doi]\n\nPMID- 2\nTI  - {TITLE} in mice\n"
    loaded = read_library([save("notice.nbib", f"PMID- 3\n{notice}\n"), save("papers.nbib", papers)]).documents
    assert loaded[0].notice and [standing(paper) for paper in loaded[1:]] == [expected, False]
