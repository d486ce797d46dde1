import pytest

from biomedqa.data.exports.identifiers import bare_doi

OVID = "http://ovid.example.org/ovidweb.cgi?T=JS&D={}&NEWS=N&AN=77".format


@pytest.mark.parametrize(
    "fields",
    [
        "DB  - PubMed\nAN  - 77",
        "DP  - NLM\nAN  - 77\nN1  - Comment in: J. 2020;1:2. PMID: 88",
        "DB  - Scopus\nC2  - 77",
        "DB  - Embase\nDB  - Medline\nAN  - 88\nC5  - 77",
        "AN  - CN-00000088\nC3  - PUBMED 77",
        "AN  - MEDLINE:77",
        "PM  - 77 [https://example.org]",
        "DB  - Ovid MEDLINE(R) <2020>\nID  - 77",
        f"DB  - Ovid MEDLINE(R)\nUR  - {OVID('med9')}\nID  - 88",
        "UR  - https://pubmed-ncbi-nlm-nih-gov.proxy.example.org/77/",
        "UR  - https://search.example.org/login.aspx?db=cmedm&AN=77",
        "N1  - PMID: 77",
        "N1  - Accession Number: 88. Language: English. NLM UID: 99. PMID: NLM77.",
    ],
)
def test_a_records_own_pmid_is_found(read, fields):
    assert read("a.ris", f"TY  - JOUR\n{fields}\nTI  - A\nER  - \n")[0].pmid == "77"


@pytest.mark.parametrize(
    "fields",
    [
        "AN  - 88",
        "DB  - Embase\nDB  - Medline\nAN  - 88",
        "DB  - MEDLINE\nDP  - ProQuest\nAN  - 88",
        "DB  - PubMed Central\nAN  - 88",
        "C2  - 88",
        "AU  - Doe, J.\nDB  - Ovid MEDLINE(R)\nID  - 88",
        f"L2  - {OVID('emed9')}",
        "N1  - Comment in: A journal; PMID: 88",
        "N1  - Erratum in: J. 2020;1:2.\nPMID: 88",
        "N1  - Doe J. An earlier study. PMID: 88",
        "M1  - Doe, J. (2001). A scale. https://pubmed.ncbi.nlm.nih.gov/88",
        "AB  - See PMID: 88.",
        "UR  - https://pubmed.ncbi.nlm.nih.gov/88\nUR  - https://pubmed.ncbi.nlm.nih.gov/99",
    ],
)
def test_another_papers_or_databases_number_is_no_pmid(read, fields):
    assert read("a.ris", f"TY  - JOUR\n{fields}\nTI  - A\nER  - \n")[0].id == "a.ris:1"


@pytest.mark.parametrize(
    "column, cell, pmid",
    [
        ("PubMed ID", "PUBMED 77", "77"),
        ("ids.pmid", "https://pubmed.ncbi.nlm.nih.gov/77", "77"),
        ("Extra", "Publisher: Nobody PMID: 77", "77"),
        ("PMID", '"12,345,678"', "12345678"),
        ("PMID", '="77"', "77"),
        ("Notes", "Comment on: J. 2020;1:2. PMID: 88", ""),
        ("pubmed_id", "2029000001", ""),
        ("PMID", "1.23457E+07", ""),
        ("pubmed id", "0", ""),
        ("Accession Number", "88", ""),
        ("id", "88", ""),
    ],
)
def test_a_tables_pmid(read, column, cell, pmid):
    assert read("a.csv", f"Abstract,{column}\nIt works.,{cell}\n")[0].pmid == pmid


@pytest.mark.parametrize(
    "field", ["10.5555/A(1)2", "https://dx.doi.org/10.5555%2Fa(1)2", "(doi: 10.5555/a(1)2).", "10.5555/a(1)2  LK  - x"]
)
def test_a_doi_has_one_spelling(field):
    assert bare_doi(field) == "10.5555/a(1)2"
