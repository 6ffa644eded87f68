"""Sends each request in the tables of docs/from-jedis.md, in order, and checks its response."""

import re

from cistern.v1 import cache_pb2 as pb
from google.protobuf import text_format
from support.processes import PATIENCE_SECONDS, ROOT

from clients.fixture import ServiceTest


class JedisTableTest(ServiceTest):
    def test_every_row(self) -> None:
        page = (ROOT / "docs/from-jedis.md").read_text()
        tables = re.findall(r"^\| Jedis \| RPC \|.*\n.*\n((?:\|.*\n)+)", page, re.M)
        self.assertEqual(len(tables), 2)
        for row in "".join(tables).splitlines():
            jedis, rpc, request, expected = (cell.strip(" `") for cell in row.split("|")[1:-1])
            with self.subTest(jedis):
                message = text_format.Parse(request, getattr(pb, f"{rpc}Request")())
                response = getattr(self.cache, rpc)(message, timeout=PATIENCE_SECONDS)
                if rpc == "Scan":
                    (response,) = response
                self.assertEqual(response, text_format.Parse(expected, type(response)()))
