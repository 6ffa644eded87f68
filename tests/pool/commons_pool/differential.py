#!/usr/bin/env python3
"""Runs the same random scripts on KeyedPool and on commons-pool2, and compares every step.

A script starts with `pool OPTION VALUE...`. Each further line is `VERB NUMBER STEP KEY`: NUMBER is
a key, a lease or seconds, and the first factory call of STEP on KEY during that line fails.
A driver answers each line with `object lent|factory calls|counts`.
"""

import argparse
import itertools
import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

KEYS = 3
STEPS_PER_SCRIPT = 200
VERBS = {
    "borrow": 36,
    "return": 30,
    "invalidate": 3,
    "use": 3,
    "add": 8,
    "clear": 2,
    "evict": 10,
    "wait": 4,
}
FLAGS = [
    "lifo",
    "test_on_create",
    "test_on_borrow",
    "test_on_return",
    "test_while_idle",
    "remove_abandoned_on_maintenance",
]


def script(seed: int) -> Iterator[str]:
    rng = random.Random(seed)
    options = {flag: rng.randrange(2) for flag in FLAGS} | {
        "max_total": rng.choice([-1, -1, -1, 1, 4, 9, 14]),
        "max_total_per_key": rng.choice([-1, 1, 2, 4, 8]),
        "max_idle_per_key": rng.choice([-1, 0, 1, 3, 8]),
        "min_idle_per_key": 0,
        "min_evictable_idle": rng.choice([-1, 10_000, 60_000]),
        "soft_min_evictable_idle": rng.choice([-1, 5_000]),
        # Off the whole second, because commons-pool2 measures this one on the wall clock.
        "remove_abandoned_timeout": 40_500,
    }
    # Keys refill in another order, and commons-pool2 keeps no minimum without a maximum.
    if options["max_total"] < 0 <= options["max_idle_per_key"]:
        options["min_idle_per_key"] = rng.choice([0, 1, 2, 5])
    yield "pool " + " ".join(f"{name} {value}" for name, value in options.items())

    for verb in rng.choices(list(VERBS), list(VERBS.values()), k=STEPS_PER_SCRIPT):
        number = rng.randrange(KEYS if verb in ("borrow", "add", "clear") else 30)
        step = rng.choice(["make", "activate", "validate", "passivate", "none", "none"])
        yield f"{verb} {number} {step} {rng.randrange(KEYS)}"


def normalise(line: str, answer: str) -> str:
    """Sorts the calls whose order neither pool promises."""
    lent, text, counts = answer.split("|")
    calls = text.split()
    if line.startswith("clear"):
        calls.sort()
    if line.startswith("evict"):
        by_key = sorted(calls, key=lambda call: call.split(".")[0])
        runs = itertools.groupby(by_key, key=lambda call: call.endswith("abandon"))
        calls = [call for abandoned, run in runs for call in (sorted(run) if abandoned else run)]
    return f"{lent} | {' '.join(calls)} | {counts}"


def run(command: list[str], lines: list[str]) -> list[str]:
    text = "\n".join(lines) + "\n"
    output = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True)
    return [normalise(*pair) for pair in zip(lines, output.stdout.splitlines(), strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("driver", help="the built pool_script_driver")
    parser.add_argument("--jar", default="/usr/share/java/commons-pool2.jar")
    parser.add_argument("--scripts", type=int, default=1000)
    args = parser.parse_args()

    lines = [line for seed in range(args.scripts) for line in script(seed)]
    ours = run([args.driver], lines)
    java_driver = str(Path(__file__).with_name("ScriptDriver.java"))
    theirs = run(["java", "-cp", args.jar, java_driver], lines)
    for index, (our, their) in enumerate(zip(ours, theirs, strict=True)):
        if our != their:
            seed, step = divmod(index, STEPS_PER_SCRIPT + 1)
            for earlier in range(index - step, index):
                print(f"{lines[earlier]:28} {ours[earlier]}")
            print(f"{lines[index]}\n  KeyedPool:     {our}\n  commons-pool2: {their}")
            sys.exit(f"Script {seed} differs at step {step}.")
    calls = sum(answer.count(":") for answer in ours)
    print(f"{args.scripts} scripts agree: {len(lines)} steps, {calls} factory calls.")


if __name__ == "__main__":
    main()
