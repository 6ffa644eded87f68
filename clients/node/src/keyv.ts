import { EventEmitter } from "node:events";
import { Client } from "./client";
import { invalid } from "./errors";
import type { Options } from "./options";
import { escapeGlob, toBytes } from "./values";

/**
 * A store for Keyv 5, and so for cache-manager and NestJS: `new Keyv(new KeyvCistern(address))`.
 * Its keys begin with `prefix`, which is `keyv:` by default, and `clear` deletes only those.
 */
export class KeyvCistern extends EventEmitter {
  readonly opts = {};
  /** Keyv sets it. */
  namespace?: string;
  readonly client: Client;

  constructor(address: string, { prefix = "keyv:", ...options }: Options = {}) {
    super();
    if (!prefix.length) throw invalid("prefix must not be empty, or clear would delete every key");
    this.client = new Client(address, { prefix, ...options });
  }

  async get<T>(key: string): Promise<T | undefined> {
    return (await this.client.get(this.scoped(key)))?.toString() as T | undefined;
  }

  getMany<T>(keys: string[]): Promise<(T | undefined)[]> {
    return Promise.all(keys.map((key) => this.get<T>(key)));
  }

  set(key: string, value: string, ttlMs?: number): Promise<boolean> {
    if (ttlMs && ttlMs < 0) return this.delete(key).then(() => true);
    return this.client.set(this.scoped(key), value, ttlMs ? { ttlMs } : { persist: true });
  }

  has(key: string): Promise<boolean> {
    return this.client.exists(this.scoped(key));
  }

  delete(key: string): Promise<boolean> {
    return this.client.delete(this.scoped(key));
  }

  async deleteMany(keys: string[]): Promise<boolean> {
    return (await this.client.deleteMany(keys.map((key) => this.scoped(key)))) > 0;
  }

  async clear(): Promise<void> {
    await this.client.deleteMatching(`${escapeGlob(toBytes(this.scoped(""))).toString()}*`);
  }

  disconnect(): Promise<void> {
    return this.client.close();
  }

  /** Keyv puts the namespace in the key too, unless it is told not to. */
  private scoped(key: string): string {
    return `${this.namespace ?? ""}::${key}`;
  }
}
