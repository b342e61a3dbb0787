"""Geometric means and worst cases of the rows that were compared with a peer."""
from collections.abc import Callable, Sequence

from harness import Row
from harness.measure import RSS_LIMIT_FACTOR, RSS_LIMIT_SLACK_MIB, geometric_mean


def format_ratio(label: str, rows: Sequence[Row], key: str, select: Callable[..., Row]) -> str:
    worst = select(rows, key=lambda row: row[key])
    return (f"  {label:9} {geometric_mean(rows, key):.2f}x in geometric mean; "
            f"worst {worst[key]:.2f}x ({worst['workload']})")


def summarise_group(rows: Sequence[Row]) -> list[str]:
    lines = [format_ratio("speed", rows, "speed_ratio", min),
             format_ratio("CPU speed", rows, "cpu_ratio", min),
             format_ratio("peak RSS", rows, "rss_ratio", max)]
    if "within_rss_limit" in rows[0]:
        exceeding = ", ".join(row["workload"] for row in rows if not row["within_rss_limit"])
        lines.append(f"  over {RSS_LIMIT_FACTOR}x libgc's peak RSS plus {RSS_LIMIT_SLACK_MIB} MiB: "
                     f"{exceeding or 'none'}")
    for label, key in ("wall", "wall_spread_percent"), ("CPU", "cpu_spread_percent"):
        if spreads := [(row[key], row["workload"]) for row in rows if key in row]:
            percent, workload = max(spreads)
            lines.append(f"  spread of {label} time: at most {percent:.0f}% ({workload})")
    return lines


def summarise_rows(rows: Sequence[Row]) -> list[str]:
    """One paragraph for each combination of workload group, system and peer."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        if "peer" in row:
            prefix = f"{row['group']}: " if "group" in row else ""
            groups.setdefault(f"{prefix}{row['system']} against {row['peer']}", []).append(row)
    return [line for title, group in groups.items() for line in (title, *summarise_group(group))]
