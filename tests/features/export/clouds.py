"""Stand-ins on loopback for Azure Blob Storage and Google Cloud Storage, each with one bucket."""

import json
import threading
from contextlib import contextmanager
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape


class Cloud(BaseHTTPRequestHandler):
    def handle_any(self):
        address = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, headers, content = self.answer(
            unquote(address.path), dict(parse_qsl(address.query)), body, self.server.files
        )
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = handle_any  # noqa: N815

    def log_message(self, *args):
        pass

    def store(self, name, body):
        self.server.files[name] = body
        self.server.written.append(name)


class Azure(Cloud):
    def answer(self, path, query, body, files):
        name = path.removeprefix("/account/maps/")
        if query.get("comp") == "list":
            blobs = "".join(
                f"<Blob><Name>{escape(found)}</Name><Properties/></Blob>"
                for found in files
                if found.startswith(query.get("prefix", ""))
            )
            listing = f"<EnumerationResults><Blobs>{blobs}</Blobs></EnumerationResults>"
            return 200, {"Content-Type": "application/xml"}, listing.encode()
        if self.command == "PUT":
            if name in files and self.headers.get("If-None-Match") == "*":
                return 409, {"x-ms-error-code": "BlobAlreadyExists"}, b""
            self.store(name, body)
            return 201, {}, b""
        if name not in files:
            return 404, {"x-ms-error-code": "BlobNotFound"}, b""
        if self.command == "DELETE":
            del files[name]
            return 202, {}, b""
        size = len(files[name])
        headers = {"x-ms-blob-type": "BlockBlob", "Content-Range": f"bytes 0-{size - 1}/{size}"}
        return 206 if self.command == "GET" else 200, headers, files[name]


class Google(Cloud):
    def answer(self, path, query, body, files):
        def as_json(value, status=200):
            return status, {"Content-Type": "application/json"}, json.dumps(value).encode()

        name = path.partition("/b/maps/o/")[2]
        if self.command == "POST":
            head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
            details, content = message_from_bytes(head + body).get_payload()
            name = json.loads(details.get_payload())["name"]
            self.store(name, content.get_payload(decode=True))
            return as_json({"name": name})
        if path.endswith("/b/maps/o"):
            prefix = query.get("prefix", "")
            found = [n for n in files if n.startswith(prefix) and "/" not in n[len(prefix) :]]
            return as_json({"items": [{"name": n} for n in found]})
        if name not in files:
            return as_json({"error": {"code": 404}}, 404)
        if self.command == "DELETE":
            del files[name]
            return 204, {}, b""
        return (200, {}, files[name]) if query.get("alt") == "media" else as_json({"name": name})


@contextmanager
def serving(cloud):
    """Yield a server with its `url`, its `files` by name, and the names that were `written`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), cloud) as server:
        server.files, server.written = {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
