"""Cistern accepts each released configuration key, and the chart obeys each released value."""

import json
import unittest
from collections.abc import Iterator
from contextlib import ExitStack

import yaml
from support.helm import CHART, Object, render
from support.processes import PROGRAMS, attempt, run, self_signed, temp_dir

from released.names import RECORDED

TEMPLATE = ("helm", "template", "cistern", CHART, "--values", "-")


def documents(file: str) -> list[Object]:
    return list(yaml.safe_load_all((RECORDED / file).read_text()))


def without_each_value(values: Object) -> Iterator[tuple[str, Object]]:
    """Yields the dotted path of each value that is not a map, and a copy that lacks that value."""
    for key, value in values.items():
        if isinstance(value, dict) and value:
            for path, rest in without_each_value(value):
                yield f"{key}.{path}", values | {key: rest}
        else:
            yield key, {other: values[other] for other in values if other != key}


def ignored_values(values: Object) -> list[str]:
    """Returns the paths of those without which the chart, which must accept all, gives the same."""
    release = run(*TEMPLATE, stdin=json.dumps(values))
    if run(*TEMPLATE, stdin=json.dumps(values)) != release:
        raise AssertionError("with a generated admin token, no two renderings can be compared")
    return [
        path
        for path, rest in without_each_value(values)
        if attempt(*TEMPLATE, stdin=json.dumps(rest)).stdout == release
    ]


class ConfigurationTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = temp_dir(self.enterContext(ExitStack()))
        self_signed(self.folder, "tls")
        for name in ("admin-token", "client-token", "password"):
            (self.folder / name).write_text(f"{name}-0123456789abcdef")

    def check(self, config: Object) -> None:
        file = self.folder / "cistern.yaml"
        file.write_text(json.dumps(config))
        run(PROGRAMS / "cistern", "--config", file, "--check-config")

    def test_every_released_key_is_accepted(self) -> None:
        (config,) = documents("configuration.yaml")
        self.check(config)

    def test_a_key_that_cistern_does_not_know_is_noticed(self) -> None:
        (config,) = documents("configuration.yaml")
        config["caches"]["default"]["near_cache"]["dropped"] = 1
        with self.assertRaisesRegex(AssertionError, "near_cache.dropped: unknown key"):
            self.check(config)


class ChartTest(unittest.TestCase):
    def test_every_released_value_is_accepted_and_has_an_effect(self) -> None:
        ignored = [path for values in documents("values.yaml") for path in ignored_values(values)]
        # These two are for a parent chart.
        self.assertEqual(ignored, ["enabled", "global"])

    def test_every_released_configuration_key_is_passed_on(self) -> None:
        (config,) = documents("configuration.yaml")
        # The chart sets the addresses itself, and lets no password into a ConfigMap.
        for key in ("listen", "admin_listen", "metrics_listen"):
            del config[key]
        del config["caches"]["inline_passwords"]
        cisternctl = {f"{name}_file": "/a" for name in ("ca", "cert", "key")}
        release = render(values={"config": config, "cisternctl": cisternctl})
        self.assertEqual({key: release.config()[key] for key in config}, config)

    def test_a_value_that_the_chart_does_not_know_is_noticed(self) -> None:
        with self.assertRaisesRegex(AssertionError, "'dropped' not allowed"):
            ignored_values({"image": {"dropped": 1}})
