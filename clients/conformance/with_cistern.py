"""Runs a command with CISTERN_ADDRESS naming a new Cistern in front of a new Redis."""

import os
import subprocess
import sys
from contextlib import ExitStack

from support.processes import free_ports, start_redis

from conformance.fixture import Replica

with ExitStack() as stack:
    (port,) = free_ports(1)
    start_redis(stack, "--port", port)
    cistern = Replica(stack, {"caches": {"default": {"url": f"127.0.0.1:{port}"}}}, "127.0.0.1:0")
    environment = {**os.environ, "CISTERN_ADDRESS": cistern.address}
    del environment["PYTHONPATH"]
    sys.exit(subprocess.call(sys.argv[1:], env=environment))
