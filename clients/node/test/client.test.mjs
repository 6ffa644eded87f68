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

test("a batch that is written wrongly is refused before it is sent", async () => {
  const { signal } = new AbortController();
  const fills = [
    (b) => b.increment("batch"),
    async (b) => [b.increment("batch")],
    async (b) => [await b.increment("batch"), b.increment("batch")],
    async (b) => [b.increment("batch"), await null, b.increment("batch")],
    (b) => [b.increment("batch", 1, { timeoutMs: 100 })],
    (b) => [b.increment("batch", 1, { signal })],
  ];
  for (const fill of fills)
    await expect(cache.atomic(fill)).rejects.toMatchObject({ reason: "INVALID_REQUEST" });
  expect(await cache.atomic((b) => [b.increment("batch")], { signal })).toEqual([1]);
  expect(await cache.atomic((b) => void b.increment("batch"))).toEqual([]);
});

test("a miss, or an empty value, does not lift a condition", async () => {
  const miss = await cache.get("lock");
  await cache.set("lock", "theirs");
  await expect(cache.set("lock", "mine", { ifEqual: miss })).rejects.toThrow(/got null/);
  await expect(cache.delete("lock", { ifEqual: miss })).rejects.toThrow(/got null/);
  expect(await cache.set("lock", "mine", { ifEqual: "" })).toBe(false);
  expect(await cache.delete("lock", { ifEqual: "" })).toBe(false);
  expect(String(await cache.get("lock"))).toBe("theirs");
});

test("streams end with their client", async () => {
  const own = new Client(address, { timeoutMs: 30_000 });
  const subscription = await own.subscribe(["news"]);
  const keys = own.scan()[Symbol.asyncIterator]();
  await own.borrow(async (connection) => {
    await connection.execute(["GET", "k"]);
    await own.close();
    await expect(connection.execute(["GET", "k"])).rejects.toMatchObject({ reason: "CLOSED" });
  });
  await expect(keys.next()).rejects.toMatchObject({ reason: "CLOSED" });
  expect((await subscription[Symbol.asyncIterator]().next()).done).toBe(true);
});
