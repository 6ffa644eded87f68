// Usage: node example.mjs ADDRESS

import { Client } from "cistern-client";

const loadProduct = async () => ({ name: "teapot" });

const cache = new Client(process.argv[2], { prefix: "shop:" });
await cache.set("greeting", "hello", { ttlMs: 60_000 });
const greeting = await cache.get("greeting"); // A Buffer, or null
const product = await cache.getOrLoad("product:7", loadProduct, { ttlMs: 300_000 });
await cache.close();

console.log(`${greeting}\n${product.name}`);
