import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { SetupError } from "../../../base/errors.ts";
import type { Host } from "../../../doors/hooks/host.ts";
import { HOSTS } from "../../../doors/hooks/hosts.ts";
import type { JsonObject } from "../../../json/json.ts";
import { checkForHooks } from "../../../policy/hooks.ts";
import { readPolicy } from "../../../policy/read.ts";
import { policyHead } from "../../../review/draft/yaml.ts";
import { printText, say } from "../../print.ts";
import { readSettings } from "../clients/client.ts";
import { isThere } from "../clients/file.ts";
import { lossesOf, takeOver } from "../from.ts";
import { describeChange, gatewayName, install, type Takeover } from "../install.ts";
import { SCHEMA_URL, writeDraft } from "../output.ts";
import { variablesIn } from "../values.ts";
import { handlersFor, saveHooks, withHooks } from "./settings.ts";
import { type HostSetup, SETUPS } from "./setups.ts";

const EXTENDS = "extends: [toolbound:coding-agent] # the agent's own shell, editor and web tools";
const BARE_POLICY = `${policyHead(SCHEMA_URL, [EXTENDS]).join("\n")}
# After untrusted text, a command that the preset does not know asks each time. List your own like this:
# commands:
#   kubectl get: { effect: read, options: [-n, -o, -l] }
#   just test: { effect: write, afterUntrusted: { once: project }, output: { trusted: true } }
`;

/**
 * `toolbound init --host HOST [--user] [--install]`: drafts a policy for a coding agent, and installs its hooks.
 *
 *     await guardHost("codex", userPolicy(), { user: true, installs: true });
 */
export async function guardHost(
  name: string,
  config: string,
  { user, installs }: { readonly user: boolean; readonly installs: boolean },
): Promise<number> {
  const [host, setup] = [HOSTS.get(name), SETUPS.get(name)];
  if (!host || !setup) throw new SetupError(`--host takes one of ${[...SETUPS.keys()].join(", ")}, not ${name}.`);
  const files = setup.files(user);
  const handlers = handlersFor(host, setup, config);

  // Whatever can stop the install does so before anything is written.
  withHooks(files.hooks, setup, handlers);
  const switchedOff = offSwitches(host, setup);
  if (isThere(config)) checkForHooks(config);
  const cameWithFolder = files.servers !== setup.files(true).servers;
  const found = await takeOver(files.servers, config, { installs, user, cameWithFolder });
  const drafted = found && canServe(found) ? found : undefined;
  const takeover = drafted && losesNothing(drafted) ? drafted : undefined;

  say(isThere(config) ? `Kept ${config} as it is.` : writePolicy(config, drafted));
  if (takeover) printText(describeChange(takeover));
  if (!installs) {
    const hooks = Object.fromEntries([...handlers].map(([event, handler]) => [event, [{ hooks: [handler] }]]));
    say(`These hooks belong in ${files.hooks}:`);
    printText(JSON.stringify({ hooks }, null, 2));
    say(`Nothing is guarded yet. To change ${setup.title}'s settings, run the same command with --install.`);
    return 0;
  }
  const backup = takeover && install(takeover);
  if (backup) say(`Pointed ${files.servers} at the gateway; the old one is ${backup}.`);
  say(installHooks(files.hooks, setup, handlers, backup !== undefined && files.servers === files.hooks));
  say(closingWords(setup, user, takeover, switchedOff));
  return 0;
}

/** If the gateway cannot stand in for the host's servers, they stay where they are, and the hook judges their tools. */
function canServe({ file, serverList, config, taken }: Takeover): boolean {
  const served = isThere(config) ? Object.keys(readPolicy(config).written.servers ?? {}) : [];
  const foreign = served.find((server) => !taken.some(({ name }) => name === server));
  const reason =
    (gatewayName(file, serverList) !== "toolbound" && "the hook needs the name toolbound for it, and that is in use") ||
    (foreign && `${config} also serves ${foreign}, which this host does not have. Name another policy with --config`);
  if (reason) say(`The servers in ${file.path} stay outside the gateway: ${reason}.`);
  return !reason;
}

/** A hook of the person's own may test a tool's name in its script too, so only they can give it the new one. */
function losesNothing(takeover: Takeover): boolean {
  const losses = lossesOf(takeover).map((loss) => `\n  ${loss}`);
  const outside = `The servers in ${takeover.file.path} stay outside the gateway until you mend this and run init again:`;
  if (losses.length > 0) say(outside + losses.join(""));
  return losses.length === 0;
}

function writePolicy(config: string, takeover: Takeover | undefined): string {
  mkdirSync(dirname(resolve(config)), { recursive: true });
  if (takeover) return writeDraft(config, takeover.taken, [EXTENDS]);
  writeFileSync(config, BARE_POLICY, { flag: "wx" });
  return `Wrote ${config}.`;
}

/** The file is read anew, since the gateway's entry may have gone into it, and a running host saves it at any time. */
function installHooks(path: string, setup: HostSetup, handlers: Map<string, JsonObject>, hasBackup: boolean): string {
  const settings = withHooks(path, setup, handlers);
  if (settings.edited === settings.file.mark + settings.file.text) return `${path} has the hooks already.`;
  const backup = saveHooks(settings);
  if (backup && hasBackup) rmSync(backup);
  return `Put the hooks in ${path}${backup && !hasBackup ? `; the old one is ${backup}` : ""}.`;
}

/** What to do about each setting, the person's or this project's, that would keep the hooks from running. */
function offSwitches(host: Host, setup: HostSetup): string[] {
  return readSettings(host.settings(process.cwd())).flatMap((file) => {
    const setting = setup.offSwitch(file);
    return setting ? `Remove ${setting} from ${file.path}. It switches the hooks off, so nothing is guarded.` : [];
  });
}

function closingWords(setup: HostSetup, user: boolean, takeover: Takeover | undefined, switchedOff: string[]): string {
  const served = takeover?.taken.map(({ source }) => source.name).join(", ");
  const needed = variablesIn(takeover?.taken.map(({ entry }) => entry)).join(", ");
  const sections = {
    [`Guarded, in ${user ? "every project" : "this project"}`]: [
      `${setup.title}'s shell, editor and other tools${served ? `, and through the gateway: ${served}` : ""}.`,
      "After a stranger's text, reading and editing go on. Running code, sending and changing a file that steers wait.",
      `A call that waits ${setup.asking}`,
      "toolbound undo puts edits back. A new session starts clean.",
    ],
    [`Open in ${setup.title}`]: [
      "The project's own files are trusted, and code that you agree to run can do whatever you can.",
      ...setup.open,
    ],
    "Still to do": [
      ...switchedOff,
      ...(user ? [] : ["Trust this folder when asked. The hooks hold this machine's paths, so do not commit them."]),
      ...(needed ? [`Set ${needed} in your shell before toolbound lock or call. The gateway is given them.`] : []),
      ...setup.steps,
      "To be sure, have the agent list a folder. toolbound audit --last 1 then shows that call.",
    ],
  };
  return Object.entries(sections)
    .map(([title, lines]) => `\n${title}:${lines.map((line) => `\n  - ${line}`).join("")}`)
    .join("\n");
}
