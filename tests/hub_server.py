"""A stand-in for the Hugging Face hub on loopback: what its client needs to create, push and fetch a repository."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN = "hf_standin"


def sha1(data):
    return hashlib.sha1(data).hexdigest()


class Hub(ThreadingHTTPServer):
    """`commits[repo]` lists each commit's files. Writing, and reading a `private` repository, need `TOKEN`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.commits, self.private, self.licences, self.large = {}, set(), {}, {}
        self.requests, self.fetched = [], []

    def files(self, repo):
        return self.commits[repo][-1]

    def sha(self, repo, index=-1):
        return sha1(f"{repo} {range(len(self.commits[repo]))[index]}".encode())


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        hub.requests.append(path)
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        signed_in = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        if self.command == "PUT":
            hub.large[hashlib.sha256(self.body).hexdigest()] = self.body
            return self.send({})
        if self.command == "POST" and not signed_in:
            return self.send({"error": "Invalid username or password."}, 401)
        if path == "/api/validate-yaml":
            return self.send({})
        if path == "/api/repos/create":
            return self.create(json.loads(self.body))
        named = re.fullmatch(r"(?:/api/models)?/([^/]+/[^/]+?)(?:\.git)?(?:/(\w+)/([^/]+)(?:/(.+))?)?", path)
        self.repo, action, revision, file = named.groups() if named else [None] * 4
        if self.repo not in hub.commits or (self.repo in hub.private and not signed_in):
            return self.send({"error": "Repository not found"}, 404, {"X-Error-Code": "RepoNotFound"})
        if action == "info":
            return self.batch(json.loads(self.body))
        commits = {hub.sha(self.repo, index): files for index, files in enumerate(hub.commits[self.repo])}
        self.sha = hub.sha(self.repo) if revision in (None, "main") else revision
        if self.sha not in commits:
            return self.send({"error": "Revision not found"}, 404, {"X-Error-Code": "RevisionNotFound"})
        self.files = commits[self.sha]
        return getattr(self, action or "revision")(file)

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def create(self, asked):
        hub, repo = self.server, f"{asked['organization']}/{asked['name']}"
        if repo in hub.commits:
            return self.send({"error": "It exists", "url": f"{hub.url}/{repo}"}, 409)
        hub.commits[repo] = [{".gitattributes": b""}]
        if asked.get("private") or asked.get("visibility") == "private":
            hub.private.add(repo)
        return self.send({"url": f"{hub.url}/{repo}"})

    def revision(self, _):
        hub = self.server
        about = {"id": self.repo, "sha": self.sha, "private": self.repo in hub.private}
        siblings = [{"rfilename": name} for name in self.files]
        self.send(about | {"siblings": siblings, "cardData": {"license": hub.licences.get(self.repo)}})

    def tree(self, _):
        self.send([{"type": "file", "path": n, "size": len(data), "oid": sha1(data)} for n, data in self.files.items()])

    def resolve(self, file):
        if file not in self.files:
            return self.send({"error": "Entry not found"}, 404, {"X-Error-Code": "EntryNotFound"})
        self.server.fetched += [file] * (self.command == "GET")
        return self.send(self.files[file], 200, {"X-Repo-Commit": self.sha, "ETag": f'"{sha1(self.files[file])}"'})

    def preupload(self, _):
        paths = [file["path"] for file in json.loads(self.body)["files"]]
        modes = {path: "lfs" if path.endswith(".safetensors") else "regular" for path in paths}
        self.send({"files": [{"path": p, "uploadMode": mode, "shouldIgnore": False} for p, mode in modes.items()]})

    def batch(self, asked):
        upload = {"actions": {"upload": {"href": f"{self.server.url}/large"}}}
        self.send({"transfer": "basic", "objects": [one | upload for one in asked["objects"]]})

    def commit(self, _):
        hub, files = self.server, dict(self.files)
        for change in map(json.loads, self.body.splitlines()):
            match change["key"], change["value"]:
                case "file", value:
                    files[value["path"]] = base64.b64decode(value["content"])
                case "lfsFile", value:
                    files[value["path"]] = hub.large[value["oid"]]
                case "deletedFile", value:
                    del files[value["path"]]
        hub.commits[self.repo].append(files)
        sha = hub.sha(self.repo)
        self.send({"commitUrl": f"{hub.url}/{self.repo}/commit/{sha}", "commitOid": sha})

    def send(self, payload, status=200, headers=()):
        data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json", "Content-Length": len(data)} | dict(headers)).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else data)

    def log_message(self, *args):
        pass
