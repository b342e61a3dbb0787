"""Rails under a preloading Puma, with a bounded load on loopback."""
import http.client
import re
import unittest
from concurrent.futures import ThreadPoolExecutor

from support import BUILD, ROOT, RUBY, TINE, RubyTestCase

RAILS = BUILD / "ruby/rails"
GEMS = {"RUBYLIB": str(RAILS / "lib"), "GEM_PATH": str(RAILS)}
APPLICATION = ROOT / "bench/ruby/support/rails_application.rb"
DISTINCT_COUNT, REQUEST_COUNT = 20, 600


@unittest.skipUnless(RAILS.exists(), "Rails is not built: run scripts/build-rails build/ruby")
class Puma(RubyTestCase):
    def test_workers_respond_as_on_the_default_gc(self):
        expected_bodies = self.read_output(
            RUBY, f"-r{APPLICATION}", "-e",
            f'{DISTINCT_COUNT}.times {{ print handle_rails_request(_1), "\\0" }}',
            **GEMS).split("\0")
        (self.directory / "config.ru").write_text(f"""
            require "{APPLICATION}"
            raise "the collector is not tine" unless GC.config[:implementation] == "tine"
            run Rails.application""")
        server = self.start_process(
            TINE, "run", "--", RUBY, "-e", "$stdout.sync = true; load ARGV.shift",
            RAILS / "bin/puma", "--preload", "--workers=2", "--threads=3:3",
            "--bind=tcp://127.0.0.1:0", DATABASE_URL=f"sqlite3:{self.directory}/rails.db", **GEMS)
        port = next(int(match[1]) for line in server.stdout
                    if (match := re.search(r"Listening on http://127.0.0.1:(\d+)", line)))

        def check_response(request_index):
            page = request_index % DISTINCT_COUNT
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
            connection.request("GET", f"/articles/{page}{'.json' * (page % 2)}")
            self.assertEqual(connection.getresponse().read().decode(), expected_bodies[page])
            connection.close()

        with ThreadPoolExecutor(6) as executor:
            list(executor.map(check_response, range(REQUEST_COUNT)))
