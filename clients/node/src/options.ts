import { readFile } from "node:fs/promises";
import { CisternError, invalid } from "./errors";
import type { Text } from "./values";

/** PEM files, read for each new connection. With no `caFile`, Node's own authorities apply. */
export interface Tls {
  caFile?: string;
  certFile?: string;
  keyFile?: string;
  serverName?: string;
}

export interface Options {
  cache?: string;
  /** Put before every key and channel. */
  prefix?: Text;
  timeoutMs?: number;
  /** For a load, and for the wait for another's. */
  loadTimeoutMs?: number;
  /** How soon a load passes on if its process dies. */
  claimTtlMs?: number;
  token?: string;
  /** In place of `token`. It is read again when it changes. */
  tokenFile?: string;
  tls?: Tls;
  maxPendingCalls?: number;
  maxPendingBytes?: number;
  /** Gives the W3C header of the call that is being made. */
  traceparent?: () => string | undefined;
  /** Hears why getOrLoad did not cache a value. */
  onError?: (error: unknown) => void;
}

export interface CallOptions {
  timeoutMs?: number;
  signal?: AbortSignal;
}

export const CALL_OPTIONS = ["timeoutMs", "signal"];

const LIMITS = {
  timeoutMs: 2000,
  loadTimeoutMs: 30_000,
  claimTtlMs: 10_000,
  maxPendingCalls: 50_000,
  maxPendingBytes: 64 << 20,
};
const OTHERS = ["cache", "prefix", "token", "tokenFile", "tls", "traceparent", "onError"];

export type Settings = Options &
  typeof LIMITS & { addresses: string[]; onError: (error: unknown) => void };

/** A misspelt option must not be ignored: `if_absent` would overwrite the key. */
export function checkNames(options: object, known: string[]): void {
  if (typeof options !== "object")
    throw invalid(`options must be an object, with ${known.join(", ")}`);
  for (const name in options) {
    if (!known.includes(name))
      throw invalid(`there is no option ${name}; there are ${known.join(", ")}`);
  }
}

export function toSettings(address: string, options: Options): Settings {
  checkNames(options, [...Object.keys(LIMITS), ...OTHERS]);
  const { tls = {}, onError = (error) => console.warn("cistern: a value was not cached:", error) } =
    options;
  checkNames(tls, ["caFile", "certFile", "keyFile", "serverName"]);
  if (!tls.certFile !== !tls.keyFile) throw invalid("give certFile and keyFile together");
  if (options.token && options.tokenFile) throw invalid("give token or tokenFile, not both");
  const addresses = address.split(",").map((part) => part.trim());
  const bad = addresses.find((part) => !/^unix:.|^[^/]+:\d+$/.test(part));
  if (bad !== undefined) throw invalid(`the address '${bad}' is not HOST:PORT or unix:PATH`);
  const settings = { ...options, ...LIMITS, addresses, onError };
  for (const name of Object.keys(LIMITS) as (keyof typeof LIMITS)[]) {
    settings[name] = options[name] ?? LIMITS[name];
    if (!(settings[name] > 0 && Number.isFinite(settings[name])))
      throw invalid(`${name} must be a positive number`);
  }
  return settings;
}

export const readSecret = (file: string) =>
  readFile(file).catch((error: Error) => {
    throw new CisternError("UNAUTHENTICATED", error.message);
  });

export async function readToken({ token = "", tokenFile }: Settings): Promise<string> {
  if (tokenFile) token = (await readSecret(tokenFile)).toString().trim();
  if (/^[ -~]*$/.test(token) && (token || !tokenFile)) return token;
  throw new CisternError(
    "UNAUTHENTICATED",
    `${tokenFile ?? "token"} must be one line of printable ASCII`,
  );
}

/** Calls share a message only if they share this, so one that is not sampled is left out. */
export function sampledTrace({ traceparent }: Settings): string {
  const header = traceparent?.();
  return header && /^[0-9a-f-]{54}[13579bdf]$/.test(header) ? header : "";
}
