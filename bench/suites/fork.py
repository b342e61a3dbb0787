"""What forked workers make private, with and without the kernel's write tracking."""
import json

from harness import Failure, Options, Result
from harness.measure import Metrics, add_ratios, interleave, compare
from harness.server import measure_under_wrk
from harness.workloads import build_c_probe, build_guile_probe, on_libgc, on_tine, on_tine_untracked

GUILE_ANSWER = 968742366


def parse_metrics(output: str) -> Metrics:
    report = json.loads(output)
    if report.get("answer", GUILE_ANSWER) != GUILE_ANSWER:
        raise Failure(f"answered {report['answer']}, not {GUILE_ANSWER}")
    parent_kib = report["parent_rss_kb"]
    metrics = {"serve_ms": report["serve_ms"], "parent_rss_bytes": parent_kib * 1024,
               "worker_private_bytes": report["private_after_serving_kb"] * 1024,
               "private_percent": 100 * report["private_after_serving_kb"] / parent_kib}
    if "private_after_full_collection_kb" in report:
        metrics["after_full_percent"] = (
            100 * report["private_after_full_collection_kb"] / parent_kib)
    if "total_pss_kb" in report:
        metrics["total_pss_bytes"] = report["total_pss_kb"] * 1024
    return metrics


def run(options: Options) -> Result:
    result = Result(notes=["private: a worker's own memory after serving, as a share of the "
                           "parent's RSS; after full: the same",
                           "after a full collection. speed: of serving, against libgc."])
    for name, probe in (("prefork-c", build_c_probe), ("prefork-guile", build_guile_probe)):
        if options.is_selected(name):
            command = probe("prefork")
            result.rows += compare(
                name, [on_libgc(command), on_tine(command), on_tine_untracked(command)],
                options.get_run_count(3), parse_metrics)
    add_ratios(result.rows, "libgc", "serve_ms")
    if options.is_selected("prefork-http"):
        seconds = 2 if options.quick else 10
        result.rows += interleave("prefork-http", {
            "tine": lambda: measure_under_wrk(seconds),
            "tine-untracked": lambda: measure_under_wrk(seconds, TINE_KERNEL_TRACKING="0"),
        }, options.get_run_count(1))
    return result
