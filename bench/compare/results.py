"""What a row measured, and its printed form."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Literal

COMPARISONS = {">=": operator.ge, "<=": operator.le, "<": operator.lt}


@dataclass(frozen=True)
class Turn:
    """One contestant's figures in one round. Times are microseconds."""

    rate: float
    median_latency: float | None
    proxy_cpu: float | None
    redis_cpu: float | None
    slow_latency: float | None = None  # The 99th percentile.
    client_cpu: float | None = None


@dataclass(frozen=True)
class Check:
    subject: str
    value: float
    comparison: Literal[">=", "<=", "<"]
    target: float

    @property
    def met(self) -> bool:
        return bool(COMPARISONS[self.comparison](self.value, self.target))


@dataclass
class Result:
    title: str
    checks: list[Check]
    turns: dict[str, list[Turn]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    charted: bool = False


def middle(turns: Sequence[Turn], figure: str) -> float:
    """The median of one of Turn's fields over the rounds; NaN if it does not apply."""
    values: list[float] = [v for turn in turns if (v := getattr(turn, figure)) is not None]
    return median(values) if values else math.nan


def no_slower(subject: str, turns: Sequence[Turn], baseline: Sequence[Turn]) -> Check:
    """By the median of each round's ratio. The noise is half the baseline's own spread."""
    rates = [turn.rate for turn in baseline]
    noise = (max(rates) - min(rates)) / 2 / median(rates)
    ratio = median(turn.rate / rate for turn, rate in zip(turns, rates, strict=True))
    return Check(subject, ratio, ">=", round(1 - noise, 2))


def percentile(values: Sequence[float], percent: int) -> float:
    """By nearest rank, so the 99th of fewer than 100 values is the largest."""
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


def format_table(rows: list[list[str]], text_columns: int) -> str:
    """The first `text_columns` are aligned left, and the rest right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join(
        "  "
        + "  ".join(
            cell.ljust(width) if i < text_columns else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        + "\n"
        for row in rows
    )


TIMES = {
    "median_latency": "median us",
    "slow_latency": "p99 us",
    "client_cpu": "client CPU us/op",
    "proxy_cpu": "proxy CPU us/op",
    "redis_cpu": "Redis CPU us/op",
}


def format_turns(contestants: dict[str, list[Turn]]) -> str:
    """A time has a column if any contestant has it."""
    everyone = [turn for turns in contestants.values() for turn in turns]
    figures = [figure for figure in TIMES if not math.isnan(middle(everyone, figure))]
    rows = [["", "op/s", "spread", *(TIMES[figure] for figure in figures)]]
    for name, turns in contestants.items():
        rates = [turn.rate for turn in turns]
        times = [middle(turns, figure) for figure in figures]
        rows.append([name, f"{median(rates):,.0f}", f"{min(rates):,.0f} to {max(rates):,.0f}"])
        rows[-1] += ["-" if math.isnan(time) else f"{time:.2f}" for time in times]
    return format_table(rows, 1)


def format_check(check: Check) -> list[str]:
    target = f"target {check.comparison} {check.target:g}"
    return [check.subject, f"{check.value:.3f}", target, "met" if check.met else "MISSED"]


def format_result(name: str, result: Result) -> str:
    text = f"{name}: {result.title}\n"
    if result.turns:
        text += format_turns(result.turns)
    text += "".join(f"  {note}\n" for note in result.notes)
    return text + format_table([format_check(check) for check in result.checks], 1)


def format_summary(results: dict[str, Result], broken: list[str]) -> str:
    checks = [(name, check) for name, result in results.items() for check in result.checks]
    met = sum(check.met for _, check in checks)
    text = f"{met} of {len(checks)} targets met\n"
    text += format_table([[name, *format_check(check)] for name, check in checks], 2)
    return text + (f"not measured: {', '.join(broken)}\n" if broken else "")
