"""Usage: example.py ADDRESS"""

import sys

import cistern


def load_product() -> dict[str, str]:
    return {"name": "teapot"}


with cistern.Client(sys.argv[1], prefix="shop:") as cache:
    cache.set("greeting", "hello", ttl=60)
    greeting = cache.get("greeting")  # b"hello", or None
    product = cache.get_or_load("product:7", load_product, ttl=300, codec=cistern.JSON)

print(greeting and greeting.decode(), product["name"], sep="\n")
