"""Draws the throughput rows as an SVG bar chart."""

from html import escape

from compare.results import Result, Turn, middle

WIDTH = 760
BAR_START = 160
BAR_LENGTH = 500
LINE = 20


def draw_bar(name: str, turns: list[Turn], scale: float, y: int) -> str:
    rate = middle(turns, "rate")
    low = BAR_START + scale * min(turn.rate for turn in turns)
    high = BAR_START + scale * max(turn.rate for turn in turns)
    colour = "#0969da" if name.startswith("Cistern") else "#afb8c1"
    return (
        f'<text x="{BAR_START - 8}" y="{y}" text-anchor="end">{escape(name)}</text>'
        f'<rect x="{BAR_START}" y="{y - 12}" width="{scale * rate:.1f}" height="15" '
        f'fill="{colour}"/>'
        f'<path d="M{low:.1f} {y - 4.5}H{high:.1f}" stroke="#1f2328"/>'
        f'<text x="{high + 8:.1f}" y="{y}">{rate:,.0f}</text>'
    )


def draw_chart(results: list[Result]) -> str:
    """A group of bars for each row, on a scale of its own."""
    caption = "Operations a second. Bars are medians; lines span the rounds."
    y = LINE + 4
    parts = [f'<text x="12" y="{y}">{caption}</text>']
    for result in results:
        if not result.charted:
            continue
        y += LINE + 12
        parts.append(f'<text x="12" y="{y}" font-weight="bold">{escape(result.title)}</text>')
        scale = BAR_LENGTH / max(turn.rate for turns in result.turns.values() for turn in turns)
        for name, turns in result.turns.items():
            y += LINE
            parts.append(draw_bar(name, turns, scale, y))
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + LINE}" role="img" '
        'font-family="sans-serif" font-size="13" fill="#1f2328">',
        f"<title>{caption}</title>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        *parts,
        "</svg>",
    ]
    return "\n".join(lines) + "\n"
