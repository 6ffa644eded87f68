import { createServer } from "node:http2";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { Client } from "../dist/index.js";
import { pb } from "../dist/wire.js";

/** Compressed, so that grpc-js is still busy with the answers when the status comes. */
function frame(response) {
  const body = gzipSync(pb.MultiplexResponse.encode(response).finish());
  const head = Buffer.from([1, 0, 0, 0, 0]);
  head.writeUInt32BE(body.length, 1);
  return Buffer.concat([head, body]);
}

/** Answers a message's operations, and at once ends the stream, as Cistern may after a reload. */
function answerAndRefuse(stream, apply) {
  stream.respond(
    { "content-type": "application/grpc", "grpc-encoding": "gzip" },
    { waitForTrailers: true },
  );
  stream.on("error", () => {});
  stream.on("wantTrailers", () =>
    stream.sendTrailers({ "grpc-status": "16", "cistern-reason": "UNAUTHENTICATED" }),
  );
  stream.on("data", (bytes) => {
    if (stream.writableEnded || !bytes.length) return;
    const { operations } = pb.MultiplexRequest.decode(bytes.subarray(5, 5 + bytes.readUInt32BE(1)));
    if (!operations.length)
      return stream.write(frame({ limits: { maxMessageSize: 1 << 20, maxBatchOperations: 100 } }));
    operations.forEach(apply);
    const answer = (_, i) => frame({ indexes: [i], results: [{ increment: { value: 1 } }] });
    stream.end(Buffer.concat(operations.map(answer)));
  });
}

test("a write whose answer grpc-js drops is not sent again", async () => {
  const applied = [];
  const apply = ({ increment }) => applied.push(String(increment.key));
  const server = createServer().on("stream", (stream) => answerAndRefuse(stream, apply));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const cache = new Client(`127.0.0.1:${server.address().port}`, { timeoutMs: 30_000 });
  onTestFinished(() => cache.close().then(() => server.close()));

  const keys = Array.from({ length: 20 }, (_, i) => `${i}`);
  const outcomes = await Promise.allSettled(keys.map((key) => cache.increment(key)));
  expect(applied).toEqual(keys);
  for (const { reason: error } of outcomes.filter(({ status }) => status === "rejected"))
    expect(error).toMatchObject({ reason: "OUTCOME_UNKNOWN", mayHaveApplied: true });
});
