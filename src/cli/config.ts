import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { AuditOption } from "../audit/open.ts";
import { type Boundary, type BoundaryOptions, createBoundary } from "../boundary/boundary.ts";
import { localPrincipal } from "../boundary/principal.ts";
import { loadPolicy, type PolicyOptions, storageOf } from "../policy/load.ts";
import { readPolicy } from "../policy/read.ts";
import { SetupError } from "../schema/setup-error.ts";

export const isModule = (config: string): boolean => /\.[cm]?[jt]s$/.test(config);

async function loadModule(config: string): Promise<PolicyOptions> {
  const { default: options }: { default?: BoundaryOptions } = await import(pathToFileURL(resolve(config)).href);
  if (!Array.isArray(options?.tools))
    throw new SetupError(`The default export of ${config} must be options for createBoundary, with tools and state.`);
  return { principal: localPrincipal(), ...options };
}

/** What `--config` names: a policy, or a module whose default export is options for `createBoundary`. */
export function loadOptions(config: string): Promise<PolicyOptions> {
  return isModule(config) ? loadModule(config) : loadPolicy(config);
}

export async function auditOption(config: string): Promise<AuditOption | undefined> {
  const { state, audit } = isModule(config) ? await loadModule(config) : storageOf(readPolicy(config));
  return audit ?? (state === "memory" ? undefined : join(state, "audit"));
}

export async function withBoundary<T>(
  config: string,
  use: (boundary: Boundary, options: PolicyOptions) => T | Promise<T>,
): Promise<T> {
  const options = await loadOptions(config);
  const boundary = createBoundary(options);
  try {
    return await use(boundary, options);
  } finally {
    await boundary.close();
  }
}
