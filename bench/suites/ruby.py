"""Ruby 3.4 on tine, against the default GC in the same binary, untuned and tuned."""
import json

from harness import BUILD, ROOT, Failure, Options, Result, Row
from harness.measure import Configuration, Metrics, compare, geometric_mean

PROGRAMS = ROOT / "bench/ruby"
RUBY, RAILS = BUILD / "ruby/bin/ruby", BUILD / "ruby/rails"
WORKLOADS = ("binary_trees", "cache_churn", "requests", "rails_requests", "queue")
# Name: the program and its arguments, and the keys of its output to report.
PROBES = {
    "prefork": ("prefork_probe.rb plain", "parent_rss_mib after_major_mib"),
    "prefork_warmup": ("prefork_probe.rb warmup", "parent_rss_mib after_major_mib"),
    "rails_prefork": ("rails_prefork_probe.rb plain", "parent_rss_mib after_major_mib"),
    "rails_prefork_warmup": ("rails_prefork_probe.rb warmup", "parent_rss_mib after_major_mib"),
    "spike": ("spike_probe.rb", "initial_mib peak_mib after_light_load_mib"),
    "fragmentation": ("fragmentation_probe.rb 500", "peak_mib after_gc_mib"),
    "latency": ("latency_probe.rb", "p999_us worst_request_us major_count"),
}
ENVIRONMENTS: dict[str, dict[str, str]] = {
    "default": {},
    # A larger initial heap and higher malloc limits, which trade memory for fewer collections.
    "tuned": {"RUBY_GC_HEAP_0_INIT_SLOTS": "600000", "RUBY_GC_HEAP_1_INIT_SLOTS": "200000",
              "RUBY_GC_HEAP_2_INIT_SLOTS": "100000", "RUBY_GC_MALLOC_LIMIT": "64000000",
              "RUBY_GC_MALLOC_LIMIT_MAX": "128000000", "RUBY_GC_OLDMALLOC_LIMIT": "64000000"},
    "tine": {"RUBY_GC_LIBRARY": "tine"},
}


def make_configurations(program: str, *ruby_options: str) -> list[Configuration]:
    name, *arguments = program.split()
    gems = {"RUBYLIB": str(RAILS / "lib"), "GEM_PATH": str(RAILS)} if "rails" in name else {}
    command = [str(RUBY), *ruby_options, str(PROGRAMS / name), *arguments]
    return [Configuration(system, command, {**gems, **environment})
            for system, environment in ENVIRONMENTS.items()]


def run_workload(name: str, run_count: int) -> list[Row]:
    expected_outputs: list[str] = []

    def check_output(output: str) -> Metrics:
        *lines, report = output.splitlines()
        expected_outputs.append("\n".join(lines))
        if expected_outputs[-1] != expected_outputs[0]:
            raise Failure(f"printed {expected_outputs[-1]!r}, not {expected_outputs[0]!r}")
        return {"gc_ms": json.loads(report)["gc_ms"]}

    configurations = make_configurations(f"{name}.rb", f"-r{PROGRAMS}/support/gc_report")
    *peers, tine = compare(name, configurations, run_count, check_output)
    for peer in peers:
        peer["tine_speed_ratio"] = round(peer["cpu_s"] / tine["cpu_s"], 3)
        peer["tine_gc_time_ratio"] = round(tine["gc_ms"] / peer["gc_ms"], 3)
        peer["tine_rss_ratio"] = round(tine["peak_rss_bytes"] / peer["peak_rss_bytes"], 3)
    return [*peers, tine]


def run_probe(name: str, run_count: int) -> list[Row]:
    program, keys = PROBES[name]

    def read_metrics(output: str) -> Metrics:
        values = json.loads(output)
        return {key.replace("_mib", "_bytes"): values[key] * (1 << 20 if "_mib" in key else 1)
                for key in keys.split()}

    untuned, _, tine = make_configurations(program)
    return compare(name, [untuned, tine], run_count, read_metrics)


def run(options: Options) -> Result:
    if not RUBY.exists():
        raise Failure(f"{RUBY} is missing: run make ruby")
    result = Result()
    names = [name for name in (*WORKLOADS, *PROBES)
             if options.is_selected(name, "speed" if name in WORKLOADS else "probes")]
    if not RAILS.exists() and any("rails" in name for name in names):
        names = [name for name in names if "rails" not in name]
        result.notes.append("Skipped Rails: run scripts/build-rails build/ruby")
    for name in names:
        result.rows += (run_workload(name, options.get_run_count()) if name in WORKLOADS
                        else run_probe(name, options.get_run_count(1)))
    for peer in ("default", "tuned"):
        rows = [row for row in result.rows if row["system"] == peer and "gc_ms" in row]
        if rows:
            speed, gc_time, rss = (geometric_mean(rows, f"tine_{key}_ratio")
                                   for key in ("speed", "gc_time", "rss"))
            result.notes.append(f"tine against the {peer} GC: {speed:.2f}x the speed in CPU time, "
                                f"{gc_time:.2f}x the GC time, {rss:.2f}x the peak RSS")
    return result
