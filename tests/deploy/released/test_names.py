"""The released protos, flags, variables, metrics and installed files are all still there."""

import re
import shutil
import unittest
from contextlib import ExitStack
from pathlib import Path

from support.processes import PROGRAMS, ROOT, run, temp_dir

from released import names, surface


def check_protos(folder: Path) -> None:
    run("buf", "breaking", folder, "--against", names.RECORDED / "protos.binpb")


class NamesTest(unittest.TestCase):
    maxDiff = None

    def test_no_released_name_is_missing(self) -> None:
        for file, observe in surface.LISTS.items():
            with self.subTest(file):
                released = names.read(names.RECORDED / file)
                self.assertTrue(released)
                self.assertEqual(names.missing(released, observe()), [])

    def test_a_lost_name_is_noticed_and_a_new_one_is_not(self) -> None:
        released = {"get": set(), "set": {"--ttl=", "--persist"}}
        present = {"set": {"--ttl", "--persist", "--new"}, "new": {"--new"}}
        self.assertEqual(names.missing(released, present), ["get", "set: --ttl="])

    def test_the_protos_have_no_breaking_change(self) -> None:
        check_protos(ROOT / "proto")

    def test_a_renumbered_field_is_noticed(self) -> None:
        copy = shutil.copytree(ROOT / "proto", temp_dir(self.enterContext(ExitStack())) / "proto")
        file = copy / "cistern/v1/cache.proto"
        file.write_text(file.read_text().replace("string cache = 1;", "string cache = 1000;"))
        with self.assertRaisesRegex(AssertionError, 'field "1" with name "cache".* was deleted'):
            check_protos(copy)

    def test_the_programs_give_the_version_of_the_project(self) -> None:
        project = (ROOT / "CMakeLists.txt").read_text()
        (version,) = re.findall(r"project\(Cistern VERSION (\S+)", project)
        for program in ("cistern", "cisternctl", "cistern-bench"):
            self.assertIn(version, run(PROGRAMS / program, "--version").split())
        # The one variable that --help does not list.
        self.assertIn(version, run(PROGRAMS / "cistern", env={"CISTERN_VERSION": "true"}).split())
