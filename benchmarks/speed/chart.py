"""The kernel benchmark's ratios as an SVG dot plot."""

from __future__ import annotations

import math

WIDTH, LABELS, ROW, TOP = 720, 190, 22, 58
COLOURS = {"forward": "#0969da", "backward": "#bc4c00"}


def draw(ratios: dict[str, list[float]]) -> str:
    """A row for each layer and a dot for each workload, on a logarithmic axis."""
    rows = list(dict.fromkeys(group.removesuffix(" backward") for group in ratios))
    powers = [math.log2(ratio) for group in ratios.values() for ratio in group]
    low, high = math.floor(min(*powers, -1)), math.ceil(max(*powers, 1))
    bottom = TOP + ROW * len(rows)

    def x(power: float) -> str:
        return f"{LABELS + (power - low) / (high - low) * (WIDTH - LABELS - 24):.1f}"

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 12}" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="12" y="22" font-weight="bold">Times as fast as PyTorch</text>',
    ]
    for index, (label, colour) in enumerate(COLOURS.items()):
        parts.append(
            f'<text x="{WIDTH - 190 + 90 * index}" y="22" fill="{colour}">● {label}</text>'
        )
    for power in range(low, high + 1):
        stroke = "black" if power == 0 else "#d0d7de"
        parts.append(f'<path d="M{x(power)} {TOP - 6}V{bottom}" stroke="{stroke}"/>')
        parts.append(
            f'<text x="{x(power)}" y="{TOP - 12}" text-anchor="middle">{2**power:g}</text>'
        )
    for index, row in enumerate(rows):
        y = TOP + ROW * index + ROW // 2
        parts.append(f'<text x="12" y="{y + 4}">{row}</text>')
        for group, shift, kind in ((row, -3, "forward"), (f"{row} backward", 3, "backward")):
            style = f'cy="{y + shift}" r="3.5" fill="{COLOURS[kind]}"'
            for ratio in ratios.get(group, ()):
                parts.append(f'<circle cx="{x(math.log2(ratio))}" {style}/>')
    return "\n".join([*parts, "</svg>\n"])
