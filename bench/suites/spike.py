"""Memory that goes back to the kernel after one large request."""
import json

from harness import Options, Result
from harness.measure import Metrics, compare
from harness.workloads import build_c_probe, on_libgc, on_tine, on_tine_untracked


def parse_metrics(output: str) -> Metrics:
    return {key.replace("_kb", "_bytes"): kib * 1024
            for key, kib in json.loads(output).items() if key.startswith("rss_")}


def run(options: Options) -> Result:
    result = Result()
    probe = build_c_probe("spike")
    if options.is_selected("spike"):
        result.rows += compare("spike", [on_libgc(probe), on_tine(probe), on_tine_untracked(probe)],
                               options.get_run_count(3), parse_metrics)
    if options.is_selected("spike-later") and not options.quick:
        later = [*probe, "60"]
        result.rows += compare("spike-later", [on_libgc(later), on_tine(later)], 1, parse_metrics)
    return result
