"""Rows as an aligned table, with each key's unit moved from its heading into its cells."""
from collections.abc import Sequence

from harness import Row

# Key ending: (divisor, format).
UNITS = {
    "_bytes": (1 << 20, "{:.1f} MiB"),
    "_per_s": (1, "{:,.0f}/s"),
    "_s": (1, "{:.3f} s"),
    "_ms": (1, "{:.1f} ms"),
    "_us": (1, "{:,.0f} us"),
    "_ns": (1, "{:,.1f} ns"),
    "_percent": (1, "{:.1f}%"),
    "_ratio": (1, "{:.2f}x"),
}
HEADINGS = {"cpu_ratio": "cpu speed"}
# The summary prints these.
HIDDEN_KEYS = ("group", "peer")


def get_unit(key: str) -> str:
    return next((ending for ending in UNITS if key.endswith(ending)), "")


def format_cell(key: str, value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not get_unit(key) or not isinstance(value, (int, float)):
        return "" if value is None else str(value)
    divisor, pattern = UNITS[get_unit(key)]
    return pattern.format(value / divisor)


def align(lines: Sequence[Sequence[str]], labels: int) -> str:
    """The first `labels` columns go to the left, and the rest to the right."""
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "\n".join(
        "  ".join(cell.ljust(widths[index]) if index < labels else cell.rjust(widths[index])
                  for index, cell in enumerate(line)).rstrip()
        for line in lines)


def format_rows(rows: Sequence[Row]) -> str:
    keys = list(dict.fromkeys(key for row in rows for key in row if key not in HIDDEN_KEYS))
    headings = [HEADINGS.get(key, key.removesuffix(get_unit(key)).replace("_", " "))
                for key in keys]
    return align([headings, *([format_cell(key, row.get(key)) for key in keys] for row in rows)], 2)
