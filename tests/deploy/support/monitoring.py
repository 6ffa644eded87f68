"""The monitoring files, and a real Prometheus that uses them."""

import json
import time
import urllib.parse
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

import yaml

from support.processes import ROOT, Server, free_ports, http_get, temp_dir

ALERTS = ROOT / "helm/cistern/files/alerts.yaml"
DASHBOARD = ROOT / "helm/cistern/files/dashboard.json"
COMPOSE = ROOT / "examples/compose"


def alert_names() -> set[str]:
    groups = yaml.safe_load(ALERTS.read_text())["groups"]
    return {rule["alert"] for group in groups for rule in group["rules"]}


class Prometheus:
    """Runs the Compose example's configuration, faster, against a Cistern on loopback."""

    def __init__(self, stack: ExitStack, metrics_port: int, thresholds: Mapping[str, float]):
        """`thresholds` replaces those of the alerts that it names."""
        folder = temp_dir(stack)
        example = (COMPOSE / "prometheus.yaml").read_text()
        config = yaml.safe_load(example.replace("cistern:9464", f"127.0.0.1:{metrics_port}"))
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        (folder / "prometheus.yaml").write_text(json.dumps(config))
        alerts = yaml.safe_load(ALERTS.read_text())
        for rule in alerts["groups"][0]["rules"]:
            if threshold := thresholds.get(rule["alert"]):
                rule["expr"] = f"{rule['expr'].rsplit(maxsplit=1)[0]} {threshold}"
        (folder / ALERTS.name).write_text(json.dumps(alerts))

        (self._port,) = free_ports(1)
        self._started = time.time()
        self.server = Server(
            stack,
            "prometheus",
            f"--config.file={folder}/prometheus.yaml",
            f"--storage.tsdb.path={folder}/data",
            f"--web.listen-address=127.0.0.1:{self._port}",
        )
        self.server.wait_until("Prometheus", lambda: http_get(self._port, "/-/ready")[0] == 200)

    def history(self, query: str) -> list[dict[str, str]]:
        """Returns the labels of each series that has had a finite value since the start."""
        found = self._ask("query_range", query=query, start=self._started, end=time.time(), step=1)
        return [
            series["metric"]
            for series in found["result"]
            if any(value not in ("NaN", "+Inf", "-Inf") for _, value in series["values"])
        ]

    def await_series(self, query: str) -> None:
        self.server.wait_until(query, lambda: self.history(query))

    def active_alerts(self) -> set[str]:
        """Those that fire, and those that only wait out their `for`."""
        return {alert["labels"]["alertname"] for alert in self._ask("alerts")["alerts"]}

    def _ask(self, endpoint: str, **parameters: object) -> Any:
        path = f"/api/v1/{endpoint}?{urllib.parse.urlencode(parameters)}"
        status, body = http_get(self._port, path)
        if status != 200:
            raise AssertionError(f"Prometheus answered {status} to {parameters}: {body}")
        return json.loads(body)["data"]
