import { unwatchFile, watchFile } from "node:fs";
import type { Pinned, Pins } from "../policy/pins.ts";
import { messageOf, SetupError } from "../schema/setup-error.ts";
import { EMPTY, type Lock, lockFileOf, readLock, updateLock } from "./file.ts";

const POLL_MS = 500;

/**
 * The pins in the lock beside `config`, for `openPolicy`.
 *
 * @example
 * const options = await openPolicy("toolbound.yaml", { pins: pinsOf("toolbound.yaml") });
 */
export function pinsOf(config: string): Pins {
  const file = lockFileOf(config);
  // A pin that leaves the file is remembered, so that deleting the lock cannot release a withheld tool.
  let known: Pinned = new Map();
  const learn = (lock: Lock | undefined): Pinned => {
    known = new Map([...known, ...Object.entries(lock?.upstream ?? {})]);
    return known;
  };
  return {
    read: () => learn(readLock(file)),
    add(definitions) {
      try {
        return learn(
          updateLock(file, (lock = EMPTY) => ({
            ...lock,
            upstream: { ...Object.fromEntries(definitions), ...lock.upstream },
          })),
        );
      } catch (error) {
        if (error instanceof SetupError) throw error;
        const remedy = "Run toolbound lock where the folder is writable, and deploy the lock with the policy.";
        throw new SetupError(`New upstream tools cannot be pinned in ${file} (${messageOf(error)}). ${remedy}`);
      }
    },
    watch(listener) {
      watchFile(file, { interval: POLL_MS, persistent: false }, listener);
      return () => unwatchFile(file, listener);
    },
  };
}

/** The pins as they stand, for `openPolicy` to build tools from with no server. */
export const pinnedIn = (config: string): Pinned => pinsOf(config).read();
