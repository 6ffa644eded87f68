import * as grpc from "@grpc/grpc-js";
import { lookup } from "node:dns/promises";
import { CisternError } from "./errors";
import { readSecret, type Tls } from "./options";

export interface Replica {
  /** IP:PORT, or unix:PATH. */
  address: string;
  /** The host, as it was given. */
  name: string;
}

async function resolve(address: string): Promise<Replica[]> {
  if (address.startsWith("unix:")) return [{ address, name: "localhost" }];
  const colon = address.lastIndexOf(":");
  const name = address.slice(0, colon).replace(/^\[|]$/g, "");
  const found = await lookup(name, { all: true });
  return found.map((ip) => ({
    address: (ip.family === 6 ? `[${ip.address}]` : ip.address) + address.slice(colon),
    name,
  }));
}

/** Asks the resolver. The order is random, except that `last` comes last, or alone if none is found. */
export async function findReplicas(addresses: string[], last?: Replica): Promise<Replica[]> {
  let failure = "";
  const note = (error: Error) => ((failure = `cannot resolve: ${error.message}`), []);
  const found = (
    await Promise.all(addresses.map((address) => resolve(address).catch(note)))
  ).flat();
  if (!found.length && last) return [last];
  if (!found.length) throw new CisternError("CISTERN_UNREACHABLE", failure);
  return found
    .map((replica) => ({ replica, place: replica.address === last?.address ? 1 : Math.random() }))
    .sort((a, b) => a.place - b.place)
    .map(({ replica }) => replica);
}

export async function openChannel(replica: Replica, tls?: Tls): Promise<grpc.Client> {
  const options: grpc.ChannelOptions = {
    "grpc.use_local_subchannel_pool": 1, // A new channel is a new connection.
    "grpc.enable_http_proxy": 0,
    "grpc.enable_channelz": 0,
    // For streams that outlast the Multiplex stream and its signs of life.
    "grpc.keepalive_time_ms": 10_000,
    "grpc.max_receive_message_length": -1,
  };
  if (!tls) return new grpc.Client(replica.address, grpc.credentials.createInsecure(), options);
  const files = [tls.caFile, tls.keyFile, tls.certFile];
  const [authorities, key, certificate] = await Promise.all(
    files.map(async (file) => (file ? readSecret(file) : null)),
  );
  options["grpc.ssl_target_name_override"] = tls.serverName ?? replica.name;
  try {
    return new grpc.Client(
      replica.address,
      grpc.credentials.createSsl(authorities, key, certificate),
      options,
    );
  } catch (error) {
    throw new CisternError("UNAUTHENTICATED", `tls: ${String(error)}`);
  }
}
