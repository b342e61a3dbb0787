"""examples/prefork, over HTTP on loopback."""
import http.client
import json
import os
import select
import signal
import subprocess
import unittest
from pathlib import Path

PREFORK = Path(os.environ["TINE_BUILD_DIR"]) / "prefork"


def read_memory_kib(pid):
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()[1:]
    return {line.split(":")[0]: int(line.split()[1]) for line in lines}


class Prefork(unittest.TestCase):
    def start_server(self, workers, products, **settings):
        self.server = subprocess.Popen(
            [PREFORK, "--port=0", f"--workers={workers}", f"--products={products}"],
            env={**os.environ, **settings}, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(self.server.communicate)
        self.addCleanup(self.server.terminate)
        self.port = int(self.server.stdout.readline().rpartition(b":")[2])
        self.connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        self.addCleanup(self.connection.close)

    def get_response(self, path):
        self.connection.request("GET", path)
        response = self.connection.getresponse()
        body = response.read()
        return json.loads(body) if response.status == 200 else response.status

    def request_products(self, requests, products):
        for request in range(requests):
            expected = request * 37 % products
            for product in self.get_response(f"/products/{expected}"):
                self.assertEqual(product["name"], f"Product {expected}")
                self.assertEqual([review["stars"] for review in product["reviews"]],
                                 [1 + (expected + i) % 5 for i in (3, 2, 1, 0)])
                expected = (expected * 7919 + 1) % products

    def test_a_worker_collects_and_stays_shared(self):
        # AddressSanitizer's quarantine would keep all that libevent frees, as private memory.
        self.start_server(2, 100_000, TINE_YOUNG_SIZE="1m", TINE_KERNEL_TRACKING="0",
                          ASAN_OPTIONS="quarantine_size_mb=0")
        before = self.get_response("/stats")
        self.request_products(1500, 100_000)
        after = self.get_response("/stats")
        self.assertGreater(after["collections"], before["collections"] + 5)
        self.assertLess(read_memory_kib(after["pid"])["Private_Dirty"],
                        read_memory_kib(self.server.pid)["Rss"] / 4)

    def test_pages_are_right_under_stress(self):
        self.start_server(1, 300, TINE_STRESS="200", TINE_VERIFY="1")
        self.request_products(300, 300)

    def test_unknown_paths(self):
        self.start_server(1, 10)
        for path in ("/", "/products/", "/products/10", "/products/-1", "/products/1x",
                     "/products/" + "9" * 30):
            self.assertEqual(self.get_response(path), 404, path)

    def test_workers_are_replaced_and_end_with_the_parent(self):
        self.start_server(1, 10)
        first = self.get_response("/stats")["pid"]
        os.kill(first, signal.SIGKILL)
        self.assertIn(f"worker {first} ended".encode(), self.server.stderr.readline())
        self.connection.close()
        second = os.pidfd_open(self.get_response("/stats")["pid"])
        self.addCleanup(os.close, second)
        self.server.terminate()
        self.assertEqual(select.select([second], [], [], 120)[0], [second])

    def test_bad_arguments(self):
        self.start_server(1, 10)
        for argument, message in ((f"--port={self.port}", "Address already in use"),
                                  ("--workers=0", "--workers takes a number from 1"),
                                  ("extra", "usage:")):
            process = subprocess.run([PREFORK, argument], capture_output=True, text=True)
            self.assertNotEqual(process.returncode, 0)
            self.assertIn(message, process.stderr)


if __name__ == "__main__":
    unittest.main()
