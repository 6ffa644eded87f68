"""Takes Cistern out of the checkout in each supported way, and uses it there."""

import re
import unittest
from contextlib import ExitStack
from pathlib import Path

from support.processes import PROGRAMS, ROOT, Server, free_ports, run, start_redis, temp_dir

BUILD = PROGRAMS.parent


class PackageTest(unittest.TestCase):
    def setUp(self) -> None:
        self.stack = self.enterContext(ExitStack())
        self.folder = temp_dir(self.stack)

    def serve(self, programs: Path, *flags: str | Path) -> str:
        """Starts Cistern on a Redis in which `greeting` is `hello`, and returns its address."""
        (port,) = free_ports(1)
        start_redis(self.stack, "--port", port)
        listeners = [f"--{kind}listen=127.0.0.1:0" for kind in ("", "admin-", "metrics-")]
        redis = f"--redis=127.0.0.1:{port}"
        server = Server(self.stack, programs / "cistern", redis, *listeners, *flags)
        ready = server.wait_until("Cistern", lambda: re.search(r"ready grpc=(\S+) ", server.log()))
        run(programs / "cisternctl", "--address", ready[1], "set", "greeting", "hello")
        self.assertEqual(run("redis-cli", "-p", port, "get", "greeting"), "hello\n")
        return ready[1]

    def assert_consumer_reads(self, address: str, *definitions: str) -> None:
        build = self.folder / "consumer"
        source = Path(__file__).with_name("consumer")
        run("cmake", "-G", "Ninja", "-S", source, "-B", build, *definitions)
        run("cmake", "--build", build)
        self.assertEqual(run(build / "consumer", address, "greeting"), "hello\n")
        self.assertEqual(run(build / "example", address), "hello\nteapot\n")

    def test_cmake_install_and_find_package(self) -> None:
        run("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        prefix = (self.folder / "first").rename(self.folder / "moved")
        for file in prefix.rglob("*.cmake"):
            self.assertNotIn(str(ROOT), file.read_text())
        address = self.serve(prefix / "bin")
        self.assert_consumer_reads(address, f"-DCMAKE_PREFIX_PATH={prefix}")

    def test_fetch_content(self) -> None:
        commit = run("git", "-C", ROOT, "rev-parse", "HEAD").strip()
        self.assert_consumer_reads(
            self.serve(PROGRAMS),
            f"-DCISTERN_GIT_URL={ROOT.as_uri()}",
            f"-DCISTERN_GIT_TAG={commit}",
            "-DCMAKE_UNITY_BUILD=ON",  # Only to save time.
        )

    def test_debian_packages(self) -> None:
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder)
        runtime, development = sorted(self.folder.glob("*.deb"))
        self.assertIn("Inst cistern ", run("apt-get", "-s", "install", runtime, development))
        self.assertIn("cistern-config.cmake", run("dpkg-deb", "--contents", development))

        run("dpkg-deb", "--extract", runtime, self.folder / "root")
        programs, data = self.folder / "root/usr/bin", self.folder / "root/usr/share/cistern"
        self.serve(programs, "--config", data / "cistern.yaml")
        protos = ("cistern/v1/cache.proto", "cistern/v1/admin.proto")
        run("protoc", f"--proto_path={data}/proto", f"--python_out={self.folder}", *protos)

        depends = set(re.split(r"[ ,\n]", run("dpkg-deb", "--field", runtime, "Depends")))
        needed = re.findall(r"NEEDED\s+(\S+)", run("objdump", "-p", *programs.iterdir()))
        self.assertIn("libgrpc++", " ".join(needed))
        for library in set(needed):
            owners = re.findall(r"^[^:]+", run("dpkg-query", "--search", f"*/{library}"), re.M)
            names = run("dpkg-query", "--show", "--showformat=${Package} ${Provides} ", *owners)
            self.assertTrue(depends.intersection(names.split()), f"Depends lacks {library}")
