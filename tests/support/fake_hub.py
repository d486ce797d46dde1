"""A hub on loopback that keeps repositories in memory: enough to push and download, without LFS."""

import base64
import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import huggingface_hub
import pytest
from huggingface_hub import constants
from transformers.utils import hub as transformers_hub

USER = "curator"


class Repository:
    def __init__(self, private):
        self.private, self.branches, self.commits = private, {}, {}
        self.commit("main", {})

    def commit(self, branch, files):
        files = self.files(branch) | files if branch in self.branches else files
        files = {name: content for name, content in files.items() if content is not None}
        sha = hashlib.sha1(repr((len(self.commits), files)).encode()).hexdigest()
        self.commits[sha], self.branches[branch] = files, sha
        return sha

    def files(self, revision="main"):
        return self.commits[self.branches.get(revision, revision)]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def reply(self, body, status=200, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def route(self):
        """The repository's id, the action, and the rest of the path."""
        path = urlsplit(self.path).path.removeprefix("/api/models").removeprefix("/api").removeprefix("/datasets")
        owner, name, action, *rest = [*map(unquote, path.strip("/").split("/")), "", "", ""]
        self.server.requests.append((self.command, self.path))
        return f"{owner}/{name}", action, [part for part in rest if part]

    def do_GET(self):
        repo_id, action, rest = self.route()
        if (repo := self.server.repos.get(repo_id)) is None:
            return self.reply({"error": "Repository not found"}, 404, X_Error_Code="RepoNotFound")
        revision, name = rest[0] if rest else "main", "/".join(rest[1:])
        if (sha := repo.branches.get(revision, revision)) not in repo.commits:
            return self.reply({"error": "Revision not found"}, 404, X_Error_Code="RevisionNotFound")
        files = repo.files(sha)
        if action in ("", "revision"):
            siblings = [{"rfilename": path} for path in files]
            return self.reply({"id": repo_id, "sha": sha, "private": repo.private, "siblings": siblings})
        if action == "tree":
            entries = [(path, len(content), hashlib.sha1(content).hexdigest()) for path, content in files.items()]
            return self.reply([{"type": "file", "path": path, "size": size, "oid": oid} for path, size, oid in entries])
        if action == "resolve" and name in files:
            return self.reply(files[name], ETag=hashlib.sha1(files[name]).hexdigest(), X_Repo_Commit=sha)
        self.reply({"error": "Entry not found"}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=sha)

    do_HEAD = do_GET

    def do_POST(self):
        repo_id, action, rest = self.route()
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.server.read_only:
            return self.reply({"error": "Invalid credentials"}, 401)
        if self.path == "/api/validate-yaml":
            return self.reply({})
        if self.path == "/api/repos/create":
            asked = json.loads(body)
            repo_id = f"{asked.get('organization') or USER}/{asked['name']}"
            status = 409 if repo_id in self.server.repos else 200
            private = asked.get("private", asked.get("visibility") == "private")
            self.server.repos.setdefault(repo_id, Repository(private))
            return self.reply({"url": f"{self.server.url}/{repo_id}"}, status)
        repo = self.server.repos[repo_id]
        if action == "branch":
            repo.branches.setdefault(rest[0], repo.branches["main"])
            return self.reply({})
        if action == "preupload":
            modes = {"uploadMode": "regular", "shouldIgnore": False}
            return self.reply({"files": [{"path": file["path"]} | modes for file in json.loads(body)["files"]]})
        changes = {
            line["value"]["path"]: base64.b64decode(line["value"]["content"]) if line["key"] == "file" else None
            for line in map(json.loads, body.splitlines())
            if line["key"] in ("file", "deletedFile")
        }
        sha = repo.commit(rest[0], changes)
        self.reply({"commitOid": sha, "commitUrl": f"{self.server.url}/{repo_id}/commit/{sha}"})


class FakeHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.requests, self.read_only = {}, [], False

    def add(self, repo_id, folder=None, private=False):
        """Publish a folder's files directly, and return the commit."""
        files = {path.name: path.read_bytes() for path in folder.iterdir()} if folder else {}
        return self.repos.setdefault(repo_id, Repository(private)).commit("main", files)

    def stop(self):
        self.shutdown()
        self.server_close()


@contextmanager
def serving(cache):
    """Run a hub, and point this process at it with an empty cache and no token."""
    hub = FakeHub()
    threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(constants, "ENDPOINT", hub.url)
        patch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", hub.url + "/{repo_id}/resolve/{revision}/{filename}")
        patch.setattr(constants, "HF_HUB_CACHE", str(cache))
        patch.setattr(constants, "HF_HUB_OFFLINE", False)
        patch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        patch.setattr(constants, "HF_TOKEN_PATH", str(cache / "no-token"))
        patch.delenv("HF_TOKEN", raising=False)
        patch.setenv("no_proxy", "127.0.0.1")
        # These clients read the endpoint when they were made.
        patch.setattr(huggingface_hub.hf_api.api, "endpoint", hub.url)
        patch.setattr(transformers_hub.hf_api(), "endpoint", hub.url)
        try:
            yield hub
        finally:
            hub.stop()
