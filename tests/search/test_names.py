import pytest

from biomedqa.search.names import Names


def others(question, names=None):
    return {question[name.start : name.end]: name.others for name in (names or Names()).find(question)}


@pytest.mark.parametrize(
    "asked, other",
    [
        ("Velcade", "bortezomib"),
        ("bortezomib", "Velcade"),
        ("paracetamol", "acetaminophen"),
        ("HER2", "ERBB2"),
        ("IL8", "CXCL8"),
        ("PD-1", "PDCD1"),
        ("RANKL", "TNFSF11"),
        ("interleukin 6", "IL-6"),
    ],
)
def test_the_shipped_vocabulary_has_brands_and_aliases(asked, other):
    assert other in others(f"What does {asked} do?")[asked]


def test_one_gene_is_no_name_for_another():
    assert not {"IL-8", "CXCL8", "HGF"} & set(others("IL-6")["IL-6"])
    assert "ADAM18" not in others("ADAM17")["ADAM17"]


def test_ordinary_words_are_no_names():
    assert others("Do proteins in water lead to a trail of PrEP, today or in the capital?") == {}


@pytest.mark.parametrize(
    "text", ["ZV-17; zorvamab\n", "\ufeffZV-17,zorvamab\r\n", '"ZV-17"\t"zorvamab"', "# mine\nZV-17 = zorvamab"]
)
def test_a_users_file_as_people_write_it(tmp_path, text):
    (tmp_path / "names.csv").write_text(text, encoding="utf-8")
    assert others("Is zv17 safe?", Names([tmp_path / "names.csv"])) == {"zv17": ("zorvamab",)}


def test_a_file_with_no_pair_of_names_is_refused(tmp_path):
    (tmp_path / "names.txt").write_text("zorvamab\n")
    with pytest.raises(ValueError, match="holds no names"):
        Names([tmp_path / "names.txt"])
