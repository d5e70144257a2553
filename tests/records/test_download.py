import hashlib
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest
from wfdb.io.download import config

from qrsapp.core.errors import InputError
from qrsapp.core.progress import CancelledError, Progress
from qrsapp.core.records import download as module
from qrsapp.core.records import find_recordings
from qrsapp.core.records.download import download

FILES = {
    f"{record}.{kind}": f"{record}{kind}".encode() * 500 for record in "12" for kind in ("hea", "dat", "atr")
}


class StandIn(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.removeprefix("/mitdb/1.0.0/")
        first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        self.server.asked.append((name, first))
        self.server.before(name, first)
        data = self.server.files.get(name)
        piece = (data or b"")[first : last + 1]
        self.send_response(404 if data is None else 206 if piece else 416)
        if piece:
            self.send_header("Content-Range", f"bytes {first}-{first + len(piece) - 1}/{len(data)}")
        self.send_header("Content-Length", str(len(piece)))
        self.end_headers()
        self.wfile.write(piece)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        sums = "".join(f"{hashlib.sha256(data).hexdigest()} {name}\n" for name, data in FILES.items())
        server.files = FILES | {"RECORDS": b"1\n2\n", "SHA256SUMS.txt": sums.encode()}
        server.asked, server.before = [], lambda *_: None
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(config, "db_index_url", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr(module, "_PIECE_BYTES", 1000)
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_download_with_progress(tmp_path):
    fractions = []
    folder = download("MITDB", tmp_path, Progress(lambda fraction, _: fractions.append(fraction)))
    assert (folder, contents(folder), fractions) == (tmp_path / "mitdb", FILES, [0, 0, 0.5, 1])


def test_cancel_while_the_server_is_silent_then_resume(tmp_path, server):
    progress, answer = Progress(), Event()

    def stall(name, first):
        if (name, first) == ("2.dat", 1000):
            progress.cancel.set()
            answer.wait(10)

    server.before = stall
    with pytest.raises(CancelledError):
        download("mitdb", tmp_path, progress)
    answer.set()
    assert [path.name for path in find_recordings(tmp_path)] == ["1.hea"]
    server.asked.clear()
    assert contents(download("mitdb", tmp_path)) == FILES
    assert server.asked[2] == ("2.dat", 1000)


def test_a_damaged_file_is_not_kept(tmp_path, server):
    server.files["1.dat"] = b"wrong"
    with pytest.raises(InputError, match=r"1\.dat arrived damaged"):
        download("mitdb", tmp_path)
    assert contents(tmp_path / "mitdb") == {}


def test_a_login_page_is_not_taken_for_the_database(tmp_path, server):
    server.files["RECORDS"] = b"<html>Sign in</html>"
    with pytest.raises(InputError, match="other than its list of records"):
        download("mitdb", tmp_path)


def test_offline_says_how_to_bring_a_copy(tmp_path, server):
    server.shutdown()
    server.server_close()
    with pytest.raises(InputError, match=r"offline.*ZIP file"):
        download("mitdb", tmp_path)
    assert not list(tmp_path.iterdir())
