"""An earlier build of Cistern, to be measured beside this one."""

import subprocess
import sys
from pathlib import Path

from compare.harness.lab import BenchError

ROOT = Path(__file__).resolve().parents[3]


def baseline_programs(name: str) -> Path:
    """`name` is a folder of programs, or a commit, which is built once under build/baseline."""
    if (Path(name) / "cistern").is_file():
        return Path(name).resolve()
    git = ["git", "-C", str(ROOT)]
    found = subprocess.run(
        [*git, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"],
        capture_output=True,
        text=True,
        check=False,
    )
    if found.returncode != 0:
        raise BenchError(f"{name!r} is neither a folder with `cistern` in it nor a commit")
    commit = found.stdout.strip()
    tree = ROOT / "build/baseline" / commit
    programs = tree / "build/release/bin"
    if not (programs / "cistern").is_file():
        tree.mkdir(parents=True, exist_ok=True)
        try:
            archive = subprocess.check_output([*git, "archive", commit])
            subprocess.run(["tar", "-x", "-C", tree], input=archive, check=True)
            subprocess.run([tree / "scripts/build", "cistern"], stdout=sys.stderr, check=True)
        except subprocess.CalledProcessError as error:
            raise BenchError(f"{name} could not be built: {error}") from None
    return programs
