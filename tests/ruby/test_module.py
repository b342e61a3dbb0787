"""Ruby's features on the module, and its memory."""
import json
import re

from support import HERE, ON_TINE, ROOT, RUBY, SOURCE, RubyTestCase

MODEL = HERE / "programs/model.rb"
PROBES = ROOT / "bench/ruby"
INCREMENTAL = {"TINE_MODE": "concurrent", "TINE_PAUSE_GOAL": "1ms"}


class CompilingTestCase(RubyTestCase):
    def compile_source(self, source, *flags):
        include = next((RUBY.parents[1] / "include").glob("ruby-*"))
        self.read_output("cc", f"-I{include}", f"-I{next(include.glob('*-linux*'))}", *flags,
                         "-xc", source)


class Abi(CompilingTestCase):
    def test_declarations_match_rubys_source(self):
        sections = dict(re.findall(r"// ---- (\w+)\n(.*?)(?=// ---- |\Z)",
                                   (ROOT / "src/ruby/abi.h").read_text(), re.DOTALL))
        constants = re.findall(r"constexpr VALUE (\w+) = (.*?);", sections["Constants"])
        self.assertGreater(len(constants), 30)
        headers = ("internal.h internal/array.h internal/gc.h internal/hash.h internal/string.h "
                   "internal/struct.h internal/thread.h internal/variable.h constant.h shape.h "
                   "ruby/debug.h gc/gc.h gc/gc_impl.h").split()
        # This is a macro in Ruby's headers, and its function takes an unprototyped pointer.
        imports = re.sub(r"RUBY_IMPORT void rb_define_singleton_method[^;]*;", "",
                         sections["Imports"])
        functions = re.findall(r"(\w+)\((?!\*)", imports.split("RUBY_IMPORT const", 1)[1])
        layouts = re.findall(r"struct ruby_\w+ \{.*?\};", sections["Layouts"], re.DOTALL)
        offsets = {"ruby_constant, value": "rb_const_entry_t, value",
                   "ruby_shape, field_count": "rb_shape_t, next_iv_index",
                   "ruby_object, words[0]": "struct RArray, as.heap.len",
                   "ruby_object, words[1]": "struct RString, as.embed.ary",
                   "ruby_object, words[2]": "struct RArray, as.heap.ptr"}
        (self.directory / "check.c").write_text("\n".join([
            *(f'#include "{header}"' for header in headers),
            *(f'_Static_assert((VALUE)({name}) == ({value}), "{name}");'
              for name, value in constants),
            *(f"#undef {name}" for name in functions), *layouts,
            *(f'_Static_assert(offsetof(struct {ours}) == offsetof({theirs}), "{ours}");'
              for ours, theirs in offsets.items()),
            imports.replace("[[noreturn]]", ""), sections["Exports"]]))
        self.compile_source("check.c", "-std=gnu11", "-fsyntax-only", "-w", f"-I{SOURCE}",
                            "-DBUILDING_MODULAR_GC")


class Model(CompilingTestCase):
    def setUp(self):
        super().setUp()
        self.compile_source(HERE / "programs/pairs.c.in", "-shared", "-fPIC", "-opairs.so")

    def test_under_the_verifier(self):
        output = self.run_ruby(MODEL, "1", "40000", "./pairs.so", TINE_VERIFY="on",
                               TINE_YOUNG_SIZE="256k")
        self.assertEqual(output, "ok\nok\n")

    def test_with_incremental_marking_under_the_verifier(self):
        output = self.run_ruby(MODEL, "2", "30000", "./pairs.so", TINE_VERIFY="on", **INCREMENTAL)
        self.assertEqual(output, "ok\nok\n")

    def test_with_yjit_and_late_promotion(self):
        output = self.run_ruby("--yjit", MODEL, "3", "200000", "./pairs.so",
                               TINE_TENURING_THRESHOLD="4", TINE_YOUNG_SIZE="64k")
        self.assertEqual(output, "ok\nok\n")

    def test_in_ractors_threads_and_fibers(self):
        self.assertEqual(self.run_ruby("-W0", f"-r{MODEL}", "-e", """
            ractors = Array.new(3) do |seed|
              Ractor.new(seed) do |seed|
                graph = Graph.new(seed, [])
                Fiber.new { run_steps(graph, 15_000) }.resume
                Thread.new { run_steps(graph, 15_000) }.join
                seed
              end
            end
            p ractors.map(&:take)""", **INCREMENTAL), "[0, 1, 2]\n")

    def test_a_constructor_in_a_suspended_fiber_keeps_its_stores(self):
        self.assertEqual(self.run_ruby("-r./pairs", "-e", """
            kept = []
            pairs = Array.new(12) do
              fiber = Fiber.new { BarrieredPair.construct { Fiber.yield } }
              fiber.resume
              count = GC.count
              kept << Array.new(100) { Object.new } while GC.count == count
              fiber.resume.tap { GC.verify_internal_consistency }
            end
            p pairs.map { _1[0] }.uniq"""), '["element"]\n')

    def test_the_verifier_reports_a_missing_barrier(self):
        result = self.run_command(RUBY, "-r./pairs", "-e", """
            pairs = Array.new(100) { FaultyPair.new }
            4.times { GC.start(full_mark: false) }
            pairs.each { |pair| pair[0] = Object.new }
            GC.verify_internal_consistency""", base=ON_TINE)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("missing write barrier", result.stderr)


class Features(RubyTestCase):
    def test_dead_objects_are_finalized_and_leave_weak_tables(self):
        counts = self.run_ruby("-rweakref", "-e", """
            finalized_ids = []
            finalizer = proc { |id| finalized_ids << id }
            references, ids = Array.new(1000) do
              object = Object.new
              ObjectSpace.define_finalizer(object, finalizer)
              [WeakRef.new(object), object.object_id]
            end.transpose
            GC.start
            recycled_count = ids.count { |id| !(ObjectSpace._id2ref(id) rescue nil) }
            puts (finalized_ids & ids).size, references.count { !_1.weakref_alive? }, recycled_count
            """).split()
        self.assertEqual(len(set(counts)), 1)
        self.assertGreater(int(counts[0]), 990)

    def test_a_heap_walk_survives_collections(self):
        self.assertEqual(self.run_ruby("-e", """
            Marker = Class.new
            markers = Array.new(2000) { Marker.new }
            p ObjectSpace.each_object(Marker) { Array.new(100) { "x" * 100 } }
            p GC.count > 4""", **INCREMENTAL), "2000\ntrue\n")

    def test_starting_an_incremental_collection_counts_once(self):
        self.assertEqual(self.run_ruby("-e", """
            GC.start
            count = GC.count
            GC.start(immediate_mark: false)
            p GC.count - count, GC.latest_gc_info(:state)""", **INCREMENTAL), "1\n:marking\n")

    def test_forbidding_major_collections(self):
        self.assertEqual(self.run_ruby("-e", """
            GC.config(rgengc_allow_full_mark: false)
            major_count = GC.stat(:major_gc_count)
            retained = Array.new(300_000) { "x" * 100 }
            p GC.stat(:major_gc_count) - major_count, GC.latest_gc_info(:need_major_by)
            GC.start
            p GC.stat(:major_gc_count) - major_count, GC.latest_gc_info(:need_major_by)
            """).split(), ["0", ":oldgen", "1", "nil"])

    def test_compaction_is_reported_as_unimplemented(self):
        self.assertEqual(self.run_ruby("-e", "p GC.respond_to?(:compact)"), "false\n")

    def test_max_heap_raises_a_rescuable_error(self):
        for string_bytes in (10, 500, 5000, 3_000_000):
            with self.subTest(string_bytes=string_bytes):
                sizes_mib = self.run_ruby("-e", f"""
                    3.times do
                      strings = []
                      loop {{ strings << "x" * {string_bytes} }}
                    rescue NoMemoryError
                      puts strings.size * {max(string_bytes, 48)} >> 20
                      strings.clear
                    end""", TINE_MAX_HEAP="32m").split()
                self.assertEqual([15 <= int(size) <= 34 for size in sizes_mib], [True] * 3,
                                 sizes_mib)


class Memory(RubyTestCase):
    def run_probe(self, name, *arguments):
        return json.loads(self.run_ruby(PROBES / name, *arguments))

    def test_buffers_count_toward_collections(self):
        peak_kib = self.run_ruby("-e", """
            1000.times { "x" * 1_000_000 }
            puts File.read("/proc/self/status")[/VmHWM:\\s*(\\d+)/, 1]""")
        self.assertLess(int(peak_kib), 64 << 10)

    def test_a_worker_stays_shared(self):
        self.assertLess(self.run_probe("prefork_probe.rb", "plain", "3000")["after_major_mib"], 25)

    def test_a_requested_collection_returns_holes(self):
        self.assertLess(self.run_probe("fragmentation_probe.rb", "500")["after_gc_mib"], 60)

    def test_a_requested_collection_returns_freed_buffers(self):
        result = self.run_probe("fragmentation_probe.rb", "1100")
        self.assertLess(result["after_gc_mib"], result["peak_mib"] / 5)

    def test_a_spike_of_buffers_returns_under_light_load(self):
        base_mib, peak_mib, final_mib = map(float, self.run_ruby(
            f"-r{PROBES}/support/memory", "-e", """
            puts base_mib = read_rss_mib
            strings = Array.new(4000) { "x" * 50_000 }
            4.times { GC.start(full_mark: false) }
            puts read_rss_mib
            strings.clear
            3000.times do
              break if read_rss_mib < base_mib + 25
              Array.new(200) { "request" * 10 }
              sleep 0.02
            end
            puts read_rss_mib""").split())
        self.assertGreater(peak_mib, base_mib + 150)
        self.assertLess(final_mib, base_mib + 25)
