"""What can be checked in the dashboard, the alerts and the Compose example with no server."""

import json
import re
import unittest
from pathlib import Path

import yaml
from support.monitoring import ALERTS, COMPOSE, DASHBOARD, alert_names
from support.processes import PROGRAMS, ROOT, attempt, run

CASES = Path(__file__).with_name("alert_cases.yaml")


class AlertsTest(unittest.TestCase):
    def test_the_cases_pass(self) -> None:
        self.assertIn("SUCCESS", run("promtool", "test", "rules", CASES))

    def test_each_alert_fires_in_a_case(self) -> None:
        cases = yaml.safe_load(CASES.read_text())["tests"]
        checks = [check for case in cases for check in case["alert_rule_test"]]
        firing = {check["alertname"] for check in checks if check.get("exp_alerts")}
        self.assertEqual(firing, alert_names())

    def test_each_alert_has_a_section_in_the_runbook(self) -> None:
        runbook = (ROOT / "docs/operations.md").read_text()
        self.assertEqual(set(re.findall(r"^### (Cistern\w+)$", runbook, re.M)), alert_names())


class DashboardTest(unittest.TestCase):
    def test_the_json_is_what_its_source_compiles_to(self) -> None:
        compiled = run("npm", "--prefix", ROOT / "helm/dashboard", "run", "--silent", "print")
        self.assertTrue(compiled == DASHBOARD.read_text(), "run `npm run build` in helm/dashboard")


class ComposeTest(unittest.TestCase):
    def test_compose_accepts_the_file_and_each_mount_exists(self) -> None:
        file = COMPOSE / "compose.yaml"
        project = json.loads(run("docker-compose", "--file", file, "config", "--format=json"))
        services = project["services"].values()
        sources = {Path(mount["source"]) for item in services for mount in item.get("volumes", [])}
        self.assertEqual([source for source in sources if not source.exists()], [])
        self.assertLessEqual({ALERTS, DASHBOARD}, sources)

    def test_cistern_accepts_its_configuration(self) -> None:
        file = COMPOSE / "cistern/cistern.yaml"
        checked = attempt(PROGRAMS / "cistern", "--config", file, "--check-config")
        self.assertEqual(checked.returncode, 0, checked.stderr)
