"""Lists of names by subject, such as the flags of each command, and the files that hold them."""

from pathlib import Path

RECORDED = Path(__file__).with_name("recorded")

Names = dict[str, set[str]]


def read(file: Path) -> Names:
    """Reads lines of the form `SUBJECT: NAME NAME`."""
    rows = (line.partition(":") for line in file.read_text().splitlines())
    return {subject: set(names.split()) for subject, _, names in rows}


def write(file: Path, names: Names) -> None:
    lines = (" ".join([f"{subject}:", *sorted(names[subject])]) for subject in sorted(names))
    file.write_text("".join(f"{line}\n" for line in lines))


def missing(promised: Names, present: Names) -> list[str]:
    """Describes each subject and name of `promised` that `present` lacks."""
    lost = [subject for subject in promised if subject not in present]
    for subject in promised.keys() & present.keys():
        lost += [f"{subject}: {name}" for name in promised[subject] - present[subject]]
    return sorted(lost)
