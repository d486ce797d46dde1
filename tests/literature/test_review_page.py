"""The review page, in headless Chromium."""

import json
import os
import shutil
import time

import pytest
from scripted import TRIALS, scripted_models
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys

from biomedqa.data.review.files import read_corrections
from biomedqa.literature import Extraction, Literature

COLUMNS = ["N=sample_size", "comparator"]
SELECT = """const [words] = arguments, walker = document.createTreeWalker(document.getElementById("text"), 4);
while (walker.nextNode() && !walker.currentNode.data.includes(words));
const node = walker.currentNode, at = node.data.indexOf(words);
getSelection().setBaseAndExtent(node, at, node, at + words.length);
node.parentNode.dispatchEvent(new MouseEvent("mouseup", {bubbles: true}));"""


@pytest.fixture(scope="module")
def browser():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    for flag in [*flags.split(), *["no-sandbox"] * (os.geteuid() == 0), "window-size=1280,800"]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


@pytest.fixture
def page(browser, tmp_path):
    Extraction(Literature(TRIALS, scripted_models()), COLUMNS).write([tmp_path / "table.html"])
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    browser.get((tmp_path / "table.html").as_uri())
    yield browser
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def shown(page, selector):
    return [element.text for element in page.find_elements("css selector", selector)]


def press(page, *keys):
    ActionChains(page).send_keys(*keys).perform()


def saved(page, button, path):
    page.find_element("id", button).click()
    for _ in range(200):
        if path.exists() and path.stat().st_size:
            break
        time.sleep(0.05)
    return path


def test_a_cell_shows_its_quotation_and_a_papers_text_stays_text(page):
    assert shown(page, "#text mark") == ["120"] and TRIALS[0].title in shown(page, "#text")[0]
    page.find_elements("css selector", "td")[1].click()
    assert shown(page, "#text mark") == ["placebo"] and len(page.find_elements("tag name", "script")) == 2


def test_sort_filter_and_the_least_sure_cell(page):
    press(page, "n")
    assert shown(page, "[aria-selected]") == ["45"]
    page.find_elements("css selector", "thead button")[1].click()
    assert shown(page, "td")[::2] == ["45", "120", "no text to read"]
    page.find_element("id", "search").send_keys("doe")
    assert shown(page, "td") == ["120", "placebo"]


def test_work_survives_a_reload_and_comes_back_through_both_files(page, tmp_path):
    press(page, Keys.ENTER, "118", Keys.ENTER, Keys.ARROW_RIGHT, "x", Keys.ARROW_DOWN)
    page.execute_script(SELECT, "usual care")
    press(page, Keys.ARROW_LEFT, "a", Keys.ARROW_DOWN, "x", "u")
    page.refresh()
    assert shown(page, "td.reviewed") == ["118", "not reported", "45", "usual care"]
    for path in (
        saved(page, "save-corrections", tmp_path / "corrections.json"),
        saved(page, "save-table", tmp_path / "table.csv"),
    ):
        assert [cell.review for cell in sorted(read_corrections(path).cells, key=lambda cell: cell.answer)] == [
            "cleared",
            "corrected",
            "accepted",
            "corrected",
        ]
        _, second, _ = Extraction(Literature(TRIALS, scripted_models()), (), [path]).rows()
        assert second["comparator"].evidence[0].parts == ("Others had ", "usual care", ".")
    assert json.loads((tmp_path / "corrections.json").read_text())["version"] == 1
