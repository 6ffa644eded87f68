"""Asks the built programs for the names that others rely on."""

import re
from collections.abc import Callable
from contextlib import ExitStack

from support.processes import (
    PROGRAMS,
    Server,
    attempt,
    free_ports,
    http_get,
    run,
    start_redis,
    temp_dir,
)

from released.names import Names

# Queries select by these labels' values, which Cistern and not its configuration chooses.
LABELS_WITH_FIXED_VALUES = {"lane", "operation", "outcome", "reason", "result"}

# A series appears once it has something to count.
TRAFFIC = """
    set a 1
    get a
    exists a
    incr a
    expire a 1h
    ttl a
    scan
    del a
    exec RPUSH list item
    exec BLPOP list 1
    info
"""


def flags() -> Names:
    """By command: `--switch`, `--option=` if it takes a value, and `--flag<VARIABLE`."""
    return _flags_of("cistern") | _flags_of("cisternctl") | _flags_of("cistern-bench")


def _flags_of(program: str, *command: str) -> Names:
    text = run(PROGRAMS / program, *command, "--help")
    names = set()
    for spellings, rest in re.findall(r"^  (-\S+)((?: \S+)*)", _section(text, "Options"), re.M):
        takes_value = re.match(r" [A-Z]+\b", rest)
        for flag in spellings.split(","):
            names.add(f"{flag}=" if takes_value else flag)
            names.update(f"{flag}<{variable}" for variable in re.findall(r"\(Env:(\w+)\)", rest))
    found = {" ".join([program, *command]): names}
    for subcommand in re.findall(r"^  (\S+)", _section(text, "Subcommands"), re.M):
        found |= _flags_of(program, *command, subcommand)
    return found


def _section(help_text: str, title: str) -> str:
    return help_text.partition(f"\n{title}:\n")[2].partition("\n\n")[0]


def metrics() -> Names:
    """By family and type: `label`, and `label=value` where the values are fixed."""
    families: Names = {}
    for line in _scrape_of_every_family().splitlines():
        if line.startswith("# TYPE "):
            names = families[line.removeprefix("# TYPE ")] = set()
        elif not line.startswith("#"):
            for label, value in re.findall(r'(\w+)="(.*?)"', line):
                names.add(f"{label}={value}" if label in LABELS_WITH_FIXED_VALUES else label)
    return families


def _scrape_of_every_family() -> str:
    with ExitStack() as stack:
        redis, bus = free_ports(2)
        node = start_redis(
            stack,
            *("--port", redis, "--cluster-port", bus),
            *("--cluster-enabled", "yes", "--cluster-announce-ip", "127.0.0.1"),
        )
        cluster = ("redis-cli", "-p", redis, "CLUSTER")
        run(*cluster, "ADDSLOTSRANGE", 0, 16383)
        node.wait_until("the cluster", lambda: "cluster_state:ok" in run(*cluster, "INFO"))

        config = temp_dir(stack) / "cistern.yaml"
        config.write_text("caches: {default: {cluster: {}, near_cache: {}}}")
        listeners = [f"--{kind}listen=127.0.0.1:0" for kind in ("", "admin-", "metrics-")]
        settings = (f"--config={config}", f"--redis=127.0.0.1:{redis}")
        server = Server(stack, PROGRAMS / "cistern", *settings, *listeners)
        pattern = r"ready grpc=(\S+) admin=(\S+) metrics=\S+:(\d+)\n"
        ready = server.wait_until("Cistern", lambda: re.search(pattern, server.log()))

        ctl = (PROGRAMS / "cisternctl", "--address", ready[1], "--admin-address", ready[2])
        for command in TRAFFIC.strip().splitlines():
            run(*ctl, *command.split())
        attempt(*ctl, "--cache=unknown", "get", "a")

        def scrape() -> str:
            return http_get(int(ready[3]), "/metrics")[1]

        server.wait_until("a series of the listener lane", lambda: 'lane="listener"' in scrape())
        return scrape()


def installed_files() -> Names:
    """By folder: the programs, headers and data. The libraries are found through CMake."""
    with ExitStack() as stack:
        prefix = temp_dir(stack)
        run("cmake", "--install", PROGRAMS.parent, "--prefix", prefix)
        folders: Names = {}
        for top in ("bin", "include", "share"):
            for file in (prefix / top).rglob("*"):
                if file.is_file():
                    folders.setdefault(str(file.parent.relative_to(prefix)), set()).add(file.name)
        return folders


# By the file in recorded/ that holds the released ones.
LISTS: dict[str, Callable[[], Names]] = {
    "flags.txt": flags,
    "metrics.txt": metrics,
    "installed_files.txt": installed_files,
}
