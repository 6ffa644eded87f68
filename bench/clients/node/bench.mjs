// Node's contestants. bench/compare/rows/clients.py has the contract.

import grpc from "@grpc/grpc-js";
import { Client } from "cistern-client";
import Redis from "ioredis";
import { promisify } from "node:util";
import generated from "./node_modules/cistern-client/generated/cache.js";

const [cistern, redis] = process.argv.slice(2);
const [callers, writeEvery, rounds, seconds] = process.argv.slice(4).map(Number);
const keys = Array.from({ length: 10_000 }, (_, index) => `key:${`${index}`.padStart(12, "0")}`);
const value = Buffer.alloc(100, "x");

function stub(method) {
  const { [`${method}Request`]: request, [`${method}Response`]: response } = generated.cistern.v1;
  const path = `/cistern.v1.CacheService/${method}`;
  const [encode, decode] = [
    (fields) => request.encode(fields).finish(),
    (bytes) => response.decode(bytes),
  ];
  return (fields) => unary(path, encode, decode, fields, { deadline: Date.now() + 2000 });
}

function direct(options) {
  const client = new Redis(`redis://${redis}`, { commandTimeout: 2000, ...options });
  return [(key) => client.getBuffer(key), (key) => client.set(key, value)];
}

const library = new Client(cistern);
const channel = new grpc.Client(cistern, grpc.credentials.createInsecure());
const unary = promisify(channel.makeUnaryRequest).bind(channel);
const [get, set] = [stub("Get"), stub("Set")];
const contestants = {
  library: [(key) => library.get(key), (key) => library.set(key, value)],
  stub: [(key) => get({ key: Buffer.from(key) }), (key) => set({ key: Buffer.from(key), value })],
  direct: direct({}),
  "auto-pipelined": direct({ enableAutoPipelining: true }),
};

for (let round = 0; round < rounds; round++) {
  for (const [name, [read, write]] of Object.entries(contestants)) {
    const times = [];
    const [cpu, start] = [process.cpuUsage(), performance.now()];
    const call = async (_, caller) => {
      for (let count = 1, at; (at = performance.now()) < start + 1000 * seconds; count++) {
        await (count % writeEvery ? read : write)(
          keys[(caller * 157 + count * 7919) % keys.length],
        );
        times.push((performance.now() - at) / 1000);
      }
    };
    await Promise.all(Array.from({ length: callers }, call));
    const [elapsed, { user, system }] = [performance.now() - start, process.cpuUsage(cpu)];
    const sorted = Float64Array.from(times).sort();
    const at = (share) => sorted[Math.floor(sorted.length * share)];
    console.log(
      "turn",
      name,
      sorted.length,
      elapsed / 1000,
      (user + system) / 1e6,
      at(0.5),
      at(0.99),
    );
  }
}
process.exit();
