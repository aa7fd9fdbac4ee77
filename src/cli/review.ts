import type { PolicyOptions } from "../policy/load.ts";
import { pinnedIn } from "../policy/pins.ts";
import { isModule, loadOptions } from "./config.ts";

/**
 * What `--config` names, for a command that only reads its tools. It pins nothing. `offline` builds upstream tools from
 * the lock: no server starts, and no secret is read. Close the result's `resources` afterwards.
 */
export function loadForReview(
  config: string,
  { offline }: { offline?: boolean | undefined } = {},
): Promise<PolicyOptions> {
  return loadOptions(config, offline && !isModule(config) ? { offline: pinnedIn(config) } : {});
}
