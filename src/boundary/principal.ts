import { userInfo } from "node:os";
import type { Principal } from "./tool.ts";

/** The person at this machine: the caller on stdio, and whoever answers at the command line. */
export function localPrincipal(): Principal {
  try {
    return { id: userInfo().username };
  } catch {
    // A container's user often has no entry in the password file.
    return { id: `uid:${process.getuid?.()}` };
  }
}
