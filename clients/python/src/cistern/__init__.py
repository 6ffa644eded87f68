"""The client library for Cistern. `cistern.aio.Client` is the same for asyncio.

cache = cistern.Client("127.0.0.1:50051", prefix="shop:")
cache.set("greeting", b"hello", ttl=60)
cache.get("greeting")
"""

from cistern import aio
from cistern._batch import Batch, Pending
from cistern._client import Client
from cistern._codecs import BYTES, JSON, TEXT, Codec
from cistern._errors import CisternError
from cistern._options import Tls
from cistern._streams import Connection, Gap, Message, Subscription
from cistern._values import Rank, Reply

__all__ = [
    "BYTES",
    "JSON",
    "TEXT",
    "Batch",
    "CisternError",
    "Client",
    "Codec",
    "Connection",
    "Gap",
    "Message",
    "Pending",
    "Rank",
    "Reply",
    "Subscription",
    "Tls",
    "aio",
]
