"""The web server itself, on loopback."""

import http.client
import json
import threading
import time
from socket import AF_INET
from types import SimpleNamespace

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from guesszoo_cli.play.browser import server
from guesszoo_cli.play.browser.house import House


@pytest.fixture
def port(tmp_path):
    house = House(tmp_path / "games", ["median", "counter"], {"hand_size": 1}, pause=0, seconds=0)
    with server.listen_on("127.0.0.1", 0) as listener:
        running = server.make_server(server.Site(house, "https://games.example.org", ["den"]))
        thread = threading.Thread(target=running.run, args=([listener],))
        port = listener.getsockname()[1]
        thread.start()
        yield port
        running.should_exit = True
        thread.join()


def get(port, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        result = response.status, response.read().decode(), response.headers
    connection.close()
    return result


def socket_to(port, origin):
    return connect(f"ws://127.0.0.1:{port}/socket", origin=origin, proxy=None, open_timeout=60)


def test_it_answers_only_under_its_own_names_and_to_its_own_page(port):
    for host in (f"127.0.0.1:{port}", f"LOCALHOST:{port}", f"[::1]:{port}", "den", "games.example.org"):
        assert get(port, "/", Host=host)[0] == 200
    for host in ("other.example.org", "127.0.0.1.example.org", "localhost.example.org:80", "["):
        assert get(port, "/", Host=host)[0] == 403
    assert "frame-ancestors 'none'" in get(port, "/")[2]["Content-Security-Policy"]
    for origin in ("https://other.example.org", f"http://127.0.0.1:{port + 1}", "null"):
        with pytest.raises(InvalidStatus, match="403"):
            socket_to(port, origin)
    with socket_to(port, "https://games.example.org") as socket:
        assert json.loads(socket.recv(60))["type"] == "welcome"


def test_a_replay_is_there_only_once_its_game_is_saved(port, tmp_path):
    with socket_to(port, f"http://127.0.0.1:{port}") as socket:
        socket.send(b"\xff")
        assert [json.loads(socket.recv(60))["type"] for _ in range(2)] == ["welcome", "error"]
        socket.send(json.dumps({"type": "open", "game": "wild_guess", "players": 2, "name": "A", "visitor": "v" * 16}))
        view = json.loads(socket.recv(60))
        address = f"/t/{view['id']}/replay"
        socket.send('{"type": "start"}')
        while (view := json.loads(socket.recv(60))).get("phase") != "over":
            assert view["type"] == "table"
            stage = view["stage"]
            if stage["wants_ready"]:
                assert get(port, address)[0] == 404
                socket.send(json.dumps({"type": "ready", "stage": stage["number"]}))
            elif stage["yours"]:
                time.sleep(0.04)  # within the limit on messages
                socket.send(json.dumps({"type": "move", "stage": stage["number"], "move": "red", "seconds": 1}))
        (file,) = (tmp_path / "games").rglob("*.json")
    assert "127.0.0.1" not in file.read_text()
    assert "Wild Guess: a replay" in get(port, address)[1]


def test_it_listens_on_loopback_unless_told_otherwise(command, monkeypatch, tmp_path):
    listened = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gc.freeze", lambda: None)
    monkeypatch.setattr(House, "warm_up", lambda self: None)
    monkeypatch.setattr(server.uvicorn.Server, "run", lambda self, sockets: listened.append(sockets[0].getsockname()))
    status, out, _ = command("serve", "--port", 0)
    assert (status, listened[0][0]) == (0, "127.0.0.1")
    assert f"Open http://127.0.0.1:{listened[0][1]}\n" in out


def test_on_all_interfaces_the_address_for_other_devices_comes_first(monkeypatch):
    own = [SimpleNamespace(family=AF_INET, address=each) for each in ("127.0.0.1", "169.254.3.4", "192.168.1.7")]
    monkeypatch.setattr(server.psutil, "net_if_addrs", lambda: {"all": own})
    listener = SimpleNamespace(family=AF_INET, getsockname=lambda: ("0.0.0.0", 8039))
    assert server.addresses(listener) == ["http://192.168.1.7:8039", "http://127.0.0.1:8039"]


def test_a_huge_message_closes_the_connection_unread(port):
    with socket_to(port, None) as socket:
        socket.recv(60)
        socket.send("x" * 100_000)
        with pytest.raises(ConnectionClosed, match="1009"):
            socket.recv(60)


def test_mistakes_name_their_cause(command, port, tmp_path):
    (tmp_path / "file").write_text("mine")
    for arguments, cause in (
        (["--port", port], "try another --port"),
        (["--port", 0, "--save", tmp_path / "file"], "is a file"),
        (["--port", 0, "--questions", "absent.csv"], "absent.csv"),
        (["--link", "games.example.org/table"], "--link is an address"),
    ):
        status, _, error = command("serve", *arguments)
        assert (status, cause in error) == (2, True)
