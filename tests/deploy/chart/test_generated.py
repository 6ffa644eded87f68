"""The files that scripts/generate-chart-schema writes, and what the templates make of them."""

import json
import shutil
import unittest
from contextlib import ExitStack

from support.helm import CHART, render
from support.processes import PROGRAMS, ROOT, attempt, run, temp_dir

SCRIPT = "scripts/generate-chart-schema"


class GeneratorTest(unittest.TestCase):
    def setUp(self) -> None:
        """Copies the script and its files, so that the test may spoil them."""
        self.root = temp_dir(self.enterContext(ExitStack()))
        for folder in ("helm/cistern", "helm/schema", "scripts"):
            shutil.copytree(ROOT / folder, self.root / folder)
        self.script = self.root / SCRIPT
        self.env = {"PROGRAMS_DIR": str(PROGRAMS)}

    def test_the_check_names_the_script_that_mends_a_stale_file(self) -> None:
        for name in ("values.schema.json", "files/config-keys.json"):
            with self.subTest(name):
                file = self.root / "helm/cistern" / name
                stale = file.read_text().replace('"io_threads"', '"threads"')
                file.write_text(stale)
                checked = attempt(self.script, "--check", env=self.env)
                self.assertEqual(checked.returncode, 1)
                self.assertIn(f"{name} is out of date: run {SCRIPT}", checked.stderr)
                self.assertEqual(file.read_text(), stale)

                run(self.script, env=self.env)
                self.assertEqual(file.read_text(), (CHART / name).read_text())

    def test_a_form_needs_its_definition(self) -> None:
        source = self.root / "helm/schema/values.json"
        schema = json.loads(source.read_text())
        del schema["definitions"]["size"]
        source.write_text(json.dumps(schema))
        self.assertIn("the form 'size'", attempt(self.script, env=self.env).stderr)


class TablesTest(unittest.TestCase):
    def test_a_secret_value_is_refused(self) -> None:
        sentinel = {"master": "m", "nodes": ["s:1"], "password": "hunter2"}
        with self.assertRaisesRegex(AssertionError, "'password' not allowed"):
            render(values={"config": {"caches": {"default": {"sentinel": sentinel}}}})

    def test_the_config_has_only_the_keys_that_are_set(self) -> None:
        """An older replica refuses a key that it does not know."""
        self.assertEqual(
            set(render().config()), {"admin_token_file", "caches", "drain", "log_format", "pool"}
        )

    def test_only_the_ports_tls_restarts_the_pods(self) -> None:
        def pod(**config: object) -> object:
            return render(values={"config": config, "cisternctl": {"ca_file": "/a"}}).pod_template()

        tls = {"cert_file": "/cert", "key_file": "/key"}
        self.assertNotEqual(pod(tls=tls), pod(tls=tls | {"cert_file": "/other"}))
        self.assertEqual(pod(), pod(caches={"default": {"url": "db", "tls": tls}}))
