import keyvTestSuite from "@keyv/test-suite";
import Keyv from "keyv";
import * as vitest from "vitest";
import { KeyvCistern } from "../dist/keyv.js";

const address = process.env.CISTERN_ADDRESS;
const stores = [];
const store = (options) =>
  stores[stores.push(new KeyvCistern(address, { timeoutMs: 30_000, ...options })) - 1];
vitest.afterAll(() => Promise.all(stores.map((each) => each.disconnect())));

keyvTestSuite(vitest, Keyv, store);

vitest.test("clear deletes only the store's own keys", async () => {
  const [mine, other] = [new Keyv(store({ prefix: "a*" })), new Keyv(store({ prefix: "ab" }))];
  await Promise.all([mine.set("k", 1), other.set("k", 2)]);
  await mine.clear();
  vitest.expect([await mine.get("k"), await other.get("k")]).toEqual([undefined, 2]);
  vitest.expect(() => store({ prefix: "" })).toThrow(/prefix/);
});
