import { SetupError } from "../../base/errors.ts";
import { visible } from "../../base/visible.ts";
import { describeRequest } from "../../boundary/approval/wording.ts";
import { withSharedState } from "../config.ts";
import { printJson, printText } from "../print.ts";
import { agreesTo } from "../question.ts";

const MOST_LISTED = 1000;
const CLI = { channel: "cli" };

/** `toolbound approvals`: the requests that wait, oldest first. */
export function list({ config, json }: { config: string; json?: boolean }): Promise<number> {
  return withSharedState(config, async ({ approvals }) => {
    const requests = await approvals.list();
    const entries = requests.map(
      (request) => `${request.id}  asked ${request.created}\n${describeRequest(request, MOST_LISTED)}\n`,
    );
    if (json) printJson(requests);
    else if (requests.length === 0) printText("No call is waiting for approval.");
    else printText([...entries, "Answer with: toolbound approve ID, or toolbound deny ID"].join("\n"));
    return 0;
  });
}

/** `toolbound approve`: shows the whole call, asks, and grants it once, even if it was refused before. */
export function approve(id: string, { config, yes }: { config: string; yes?: boolean }): Promise<number> {
  return withSharedState(config, async ({ approvals }) => {
    const refused = await approvals.refused(id);
    const request = refused ?? (await approvals.list()).find((waiting) => waiting.id === id);
    if (!request) return notWaiting(id);
    const text = refused ? `${request.text}\n\nThis call was refused. A yes takes that back.` : request.text;
    if (yes) printText(text);
    else if (!(await confirmed(text))) {
      console.error(
        `Not approved. It ${refused ? "stays refused." : `still waits; to refuse it: toolbound deny ${id}`}`,
      );
      return 1;
    }
    if (!(await (refused ? approvals.approve(id, CLI) : approvals.answer(id, true, CLI)))) return notWaiting(id);
    const more = request.once === undefined ? "" : ` The yes also stands for all of "${visible(request.once)}".`;
    printText(`Approved ${id}. The identical call may run once, within an hour.${more}`);
    return 0;
  });
}

/** `toolbound deny`: refuses a call that waits. */
export function deny(id: string, { config }: { config: string }): Promise<number> {
  return withSharedState(config, async ({ approvals }) => {
    if (!(await approvals.deny(id, CLI))) return notWaiting(id);
    printText(`Denied ${id}. The identical call is refused for an hour, unless you approve it after all.`);
    return 0;
  });
}

/** The call is shown where the question is, so that redirecting output cannot hide it. */
async function confirmed(call: string): Promise<boolean> {
  const { stdin, stderr } = process;
  stderr.write(`${call}\n\n`);
  if (!stdin.isTTY || !stderr.isTTY) {
    throw new SetupError("Not approved: there is no terminal to ask on. Run this in one, or add --yes.");
  }
  const rows = call.split("\n").reduce((sum, line) => sum + Math.ceil(line.length / stderr.columns), 0);
  if (stderr.rows > 0 && rows > stderr.rows - 2)
    stderr.write(`This call takes ${rows} lines. Scroll up to its start, or read it in toolbound console.\n`);
  return agreesTo("Run this call?");
}

/** Says so, and gives the exit code. */
function notWaiting(id: string): number {
  console.error(
    `No request ${visible(id)} is waiting: it is unknown, answered or expired. To list those that wait: toolbound approvals`,
  );
  return 1;
}
