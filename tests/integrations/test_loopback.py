import ipaddress
import os
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import ray
import requests

from guesszoo_evaluation.workers.loopback import loopback_ray


@pytest.fixture
def web_requests(monkeypatch):
    """What this process and its children ask of the web. A local proxy notes each request and forwards none."""
    asked = []

    class Proxy(BaseHTTPRequestHandler):
        def parse_request(self):
            asked.append(self.raw_requestline)
            return super().parse_request()

    with HTTPServer(("127.0.0.1", 0), Proxy) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        for name, value in {"http_proxy": address, "https_proxy": address, "no_proxy": ""}.items():
            monkeypatch.setenv(name, value)
            monkeypatch.setenv(name.upper(), value)
        requests.get(f"{address}/control", timeout=30)
        assert asked.pop().startswith(f"GET {address}/control".encode())
        yield asked
        server.shutdown()


def wait_for_usage_module():
    """It logs this line after the point at which it would ask for cloud metadata."""
    log = Path(ray._private.worker.global_worker.node.get_logs_dir_path(), "dashboard.log")
    for _ in range(600):
        if "Usage reporting is disabled" in log.read_text():
            return
        time.sleep(0.1)
    pytest.fail(f"Ray did not say that usage reports are off; see {log}")


def test_ray_stays_on_loopback_and_starts_again(web_requests):
    import psutil  # Ray ships it

    home = os.environ.get("HOME")
    # An earlier test's model download leaves its connection open in this process.
    earlier = {(socket.laddr, socket.raddr) for socket in psutil.net_connections() if socket.pid == os.getpid()}
    for _ in range(2):
        with loopback_ray(num_cpus=1):
            assert os.environ.get("HOME") == home
            assert ray.get(ray.remote(lambda: ray.util.get_node_ip_address()).remote()) == "127.0.0.1"
            wait_for_usage_module()
            ours = {os.getpid(), *(child.pid for child in psutil.Process().children(recursive=True))}
            sockets = [socket for socket in psutil.net_connections() if socket.pid in ours]
        sockets = [socket for socket in sockets if (socket.laddr, socket.raddr) not in earlier]
        hosts = {end.ip.removeprefix("::ffff:") for socket in sockets for end in (socket.laddr, socket.raddr) if end}
        assert len(sockets) > 5
        assert all(ipaddress.ip_address(host).is_loopback for host in hosts), hosts
    assert web_requests == []
