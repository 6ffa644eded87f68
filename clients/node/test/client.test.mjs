import { afterAll, expect, test } from "vitest";
import { Client } from "../dist/index.js";

const address = process.env.CISTERN_ADDRESS;
const cache = new Client(address, { prefix: "node:", timeoutMs: 30_000 });
afterAll(() => cache.close());

test("a misspelt option is refused, and nothing is written", async () => {
  await expect(cache.set("k", "v", { if_absent: true })).rejects.toThrow(/if_absent.*ifAbsent/);
  await expect(cache.set("k", "v", 60)).rejects.toThrow(/ttlMs/);
  await expect(cache.set("k", { a: 1 })).rejects.toThrow(/string or bytes/);
  await expect(cache.atomic((b) => [b.set("k", "v"), b.set("l", "v", { ttl: 1 })])).rejects.toThrow(
    /ttlMs/,
  );
  expect(() => new Client(address, { token_file: "f" })).toThrow(/tokenFile/);
  expect(await cache.exists("k")).toBe(false);
});

test("an aborted call that has not left is not sent", async () => {
  const controller = new AbortController();
  const call = cache.set("aborted", "v", { signal: controller.signal });
  controller.abort();
  await expect(call).rejects.toMatchObject({ reason: "CANCELLED", mayHaveApplied: false });
  expect(await cache.get("aborted")).toBeNull();
});

test("a load goes on for the others when its caller aborts", async () => {
  const controller = new AbortController();
  const loader = async () => (controller.abort(), { n: 7 });
  const first = cache.getOrLoad("load", loader, { signal: controller.signal });
  const second = cache.getOrLoad("load", () => ({ n: 8 }));
  await expect(first).rejects.toMatchObject({ reason: "CANCELLED" });
  expect(await second).toEqual({ n: 7 });
});

test("large integers are exact", async () => {
  const large = 2n ** 62n + 1n;
  expect(await cache.increment("n", large)).toBe(large);
  expect(await cache.execute(["INCRBY", cache.key("n"), 0])).toBe(large);
  await expect(cache.increment("n", 0.5)).rejects.toThrow(/integer/);
});
