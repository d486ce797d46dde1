"""A client for a LanguageTool server that the user names."""

import http.client
import json
from contextlib import closing
from urllib.parse import urlencode, urlsplit

from .fields import ExactAnswer
from .syntax_check import Edit, apply_edits, exact_spans, keeps_exact_answer, touches

TIMEOUT = 30
# Its dictionary lacks most names of genes and drugs, and style is not syntax.
_IGNORED_ISSUES = ("misspelling", "style", "locale-violation", "register")
# This fault of grammar is filed under misspellings.
_A_OR_AN = "EN_A_VS_AN"


class LanguageTool:
    """Text goes to this address alone: no proxy is used and no redirect is followed."""

    def __init__(self, address: str) -> None:
        self.url = urlsplit(address if isinstance(address, str) else "")
        if self.url.scheme not in ("http", "https") or not self.url.hostname or self.url.username:
            raise ValueError("'languagetool' must be a server's address, such as http://localhost:8081, with no login.")
        self.host, self.port = self.url.hostname, self.url.port
        self.path = self.url.path.rstrip("/").removesuffix("/check").removesuffix("/v2") + "/v2/check"

    def correct(self, text: str, exact_answer: ExactAnswer = ()) -> str | None:
        """The text with each fault's first suggestion applied, or None if a fault has none."""
        protected, edits = exact_spans(text, exact_answer), []
        for start, end, suggestions in self._faults(text):
            edit: Edit = (start, end, suggestions[0] if suggestions else "")
            if not touches(edit, protected):
                if not suggestions:
                    return None
                edits.append(edit)
        corrected = apply_edits(text, edits)
        return corrected if corrected.strip() and keeps_exact_answer(text, corrected, exact_answer) else None

    def _faults(self, text: str) -> list[tuple[int, int, list[str]]]:
        def position(units: int) -> int:
            # The server is written in Java, where an emoji is two characters.
            return len(text.encode("utf-16-le")[: 2 * units].decode("utf-16-le", "ignore"))

        body = self._post({"text": text, "language": "en-US"})
        try:
            return [
                (
                    position(match["offset"]),
                    position(match["offset"] + match["length"]),
                    [replacement["value"] for replacement in match.get("replacements", [])],
                )
                for match in json.loads(body)["matches"]
                if (rule := match.get("rule", {})).get("id") == _A_OR_AN or rule.get("issueType") not in _IGNORED_ISSUES
            ]
        except (ValueError, KeyError, TypeError, AttributeError):
            raise OSError(f"{self.url.geturl()} did not answer as a LanguageTool server does.") from None

    def _post(self, form: dict[str, str]) -> bytes:
        kind = http.client.HTTPSConnection if self.url.scheme == "https" else http.client.HTTPConnection
        try:
            with closing(kind(self.host, self.port or kind.default_port, timeout=TIMEOUT)) as connection:
                headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}
                connection.request("POST", self.path, urlencode(form), headers)
                response = connection.getresponse()
                body: bytes = response.read()
        except (OSError, http.client.HTTPException) as error:
            raise OSError(f"The LanguageTool server at {self.url.geturl()} could not be reached: {error}") from None
        if response.status != 200:
            raise OSError(f"The LanguageTool server at {self.url.geturl()} answered with HTTP {response.status}.")
        return body
