"""The example uploader, against a stand-in for Pyroscope's /ingest on the loopback interface."""

import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import ClassVar
from urllib.parse import parse_qsl, urlsplit

from scratch import ROOT, ScratchCase

EXAMPLES = ROOT / "systemd/examples"


class Server(HTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.status = 200
        self.requests: list[tuple[dict[str, str], bytes]] = []


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_POST(self) -> None:
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers["Content-Length"]))
        query = {**dict(parse_qsl(url.query)), "tenant": self.headers.get("X-Scope-OrgID", "")}
        self.server.requests.append((query, body))
        self.send_response(self.server.status if url.path == "/ingest" else 404)
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass


class Pyroscope(ScratchCase):
    sessions: ClassVar[Path]
    profiles: ClassVar[list[Path]]

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.build_callers("callers", "-g")
        cls.output("perfd", "record", "--name", "a+b", "--rotate", "1s", "--",
                   "sh", "-c", "timeout 1.6 ./callers 1000000; true")
        cls.sessions = cls.folder / "perfd/users/0/sessions"
        cls.profiles = sorted(cls.sessions.glob("a+b.*Z.perfd"))

    def setUp(self) -> None:
        self.server = self.enterContext(Server())
        threading.Thread(target=self.server.serve_forever).start()
        self.addCleanup(self.server.shutdown)
        self.state = self.folder / self.id()
        self.state.mkdir()

    def send(self, **variables: str) -> int:
        return self.attempt(EXAMPLES / "perfd-pyroscope.sh", stdin=None,
                            PYROSCOPE_URL=f"http://127.0.0.1:{self.server.server_port}/",
                            SESSIONS=str(self.sessions), STATE_DIRECTORY=str(self.state),
                            **variables).returncode

    def test_each_period_is_sent_once_as_pprof(self) -> None:
        (self.folder / "curlrc").write_text('header = "X-Scope-OrgID: team"\n')
        self.assertEqual((self.send(PYROSCOPE_CURL_CONFIG="curlrc"), self.send()), (0, 0))
        self.assertGreaterEqual(len(self.profiles), 2)
        self.assertEqual(len(self.server.requests), len(self.profiles))
        for (query, body), profile in zip(self.server.requests, self.profiles):
            status = self.json("perfd", "status", "--json", profile)
            self.assertRegex(query["name"], r"^a_b\{host=[\w.-]+\}$")
            self.assertEqual((query["format"], query["tenant"]), ("pprof", "team"))
            self.assertEqual(int(query["from"]), int(status["started"]))
            self.assertGreater(int(query["until"]), int(query["from"]))
            (self.folder / "body").write_bytes(body)
            top = self.output("go", "tool", "pprof", "-top", "-sample_index=samples", "body")
            self.assertIn(f"of {status['samples']} total", top)

    def test_a_profile_waits_out_a_fault_of_the_server(self) -> None:
        self.server.status = 503
        self.assertEqual((self.send(), len(self.server.requests)), (1, 1))
        self.server.status = 200
        self.assertEqual((self.send(), len(self.server.requests)), (0, 1 + len(self.profiles)))

    def test_a_rejected_profile_holds_up_no_other(self) -> None:
        self.server.status = 422
        self.assertEqual((self.send(), self.send()), (1, 0))
        self.assertEqual(len(self.server.requests), len(self.profiles))

    def test_systemd_accepts_the_units(self) -> None:
        service = (EXAMPLES / "perfd-pyroscope.service").read_text()
        (self.folder / "perfd-pyroscope.service").write_text(
            re.sub("/usr/local/bin", str(EXAMPLES), service))
        shutil.copy(EXAMPLES / "perfd-pyroscope.timer", self.folder)
        outcome = self.attempt("systemd-analyze", "verify", "./perfd-pyroscope.service",
                               "./perfd-pyroscope.timer")
        self.assertEqual(outcome.returncode, 0, outcome.stderr)
        self.assertNotIn("perfd-pyroscope", outcome.stderr)
