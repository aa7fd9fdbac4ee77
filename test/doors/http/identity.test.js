import { readFileSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { scratch } from "../../scratch.js";
import { as, calling, site, tool } from "./site.js";

const read = tool("read", { output: {}, run: () => ({}) });
const write = tool("write", { effect: "write", run: () => ({ written: true }) });

test("by default takes only the token that it keeps in the state folder", async () => {
  const start = (state) => site([tool("who")], { auth: undefined }, { state, principal: { id: "owner" } });
  const state = scratch();
  const [{ tokenFile, post }, again] = [await start(state), await start(state)];
  const token = readFileSync(tokenFile, "utf8").trim();
  if (process.platform !== "win32") expect(statSync(tokenFile).mode & 0o777).toBe(0o600);
  expect(await again.call("who", { authorization: `bearer ${token}` })).toEqual({ id: "owner" });
  for (const authorization of [undefined, token, `Basic ${token}`, `Bearer ${token}x`, `Bearer ${token.slice(1)}`]) {
    const answer = await post(calling("who"), { authorization }, { path: `/mcp?access_token=${token}` });
    expect(answer).toMatchObject({ status: 401, headers: { "www-authenticate": expect.stringMatching(/^Bearer/) } });
  }
});

test.each([
  [undefined, "no state folder"],
  [{ tokens: [] }, "is empty"],
  [{ tokens: [{ token: "a" }] }, "principal"],
  [{ tokens: { ann: { token: "a\n" } } }, "The token of ann (ann) cannot be sent"],
  [{ tokens: { ann: { token: "a" }, bob: { token: "a" } } }, "is also that of ann"],
  [{ oauth: { issuer: "http://login.example.com", audience: "a" } }, "issuer must be an https URL"],
])("does not start with the auth %j", (auth, message) => expect(site([], { auth })).rejects.toThrow(message));

test("keeps each principal's marks, limits and approvals apart, and tokens out of the log", async () => {
  const tools = [read, write, tool("once", { limits: [{ calls: 1, per: "1h" }] })];
  const { call, boundary, records } = await site(tools);
  expect([await call("once"), await call("once"), await call("once", as("bob"))]).toMatchObject([
    { id: "ann" },
    { error: "limit_exceeded" },
    { id: "bob" },
  ]);
  await call("read");
  const { approval_id } = await call("write");
  expect(await call("write", as("bob"))).toEqual({ written: true });
  await boundary.approvals.approve(approval_id);
  await call("read", as("bob"));
  expect([await call("write", as("bob")), await call("write")]).toMatchObject([
    { error: "approval_required" },
    { written: true },
  ]);
  await call("read", as("nobody"));
  await boundary.close();
  expect(JSON.stringify(records)).toContain("refused a request with 401");
  expect(JSON.stringify(records)).not.toContain("token-of");
});

test("lists and runs a tool only for those who have its scopes", async () => {
  const principal = { id: "ann", scopes: ["a", "b"] };
  const tokens = [
    { token: "token-of-ann", principal },
    { token: "token-of-bob", principal: { id: "bob", scopes: ["a"] } },
  ];
  const { post, call, boundary, records } = await site([read, tool("admin", { scopes: ["a", "b"] })], {
    auth: { tokens },
  });
  const listed = async (name) =>
    (await post({ id: 1, method: "tools/list" }, as(name))).result.tools.map((each) => each.name);
  expect([await listed("ann"), await listed("bob")]).toEqual([["read", "admin"], ["read"]]);
  expect(await call("admin")).toEqual(principal);
  const headers = { "www-authenticate": 'Bearer error="insufficient_scope", scope="a b"' };
  expect(await post(calling("admin"), as("bob"))).toMatchObject({ status: 403, id: 1, headers });
  expect((await call("admi")).message).toContain("admin?");
  expect((await call("admi", as("bob"))).message).not.toContain("admin");
  expect(JSON.stringify(records)).toContain("it needs a principal with the scopes a b");
  expect((await boundary.conversation({ principal: { id: "cy" } }).call("admin")).rejection.error).toBe("denied");
});

test.each([
  [{ header: "X-Thread" }, (id) => [{ "x-thread": id }]],
  [{ meta: "thread" }, (id) => [{}, { _meta: { thread: id } }]],
])("%j subdivides marks, but not limits", async (conversation, within) => {
  const { call, post } = await site([read, write, tool("once", { limits: [{ calls: 1, per: "1h" }] })], {
    conversation,
  });
  await call("read", ...within("one"));
  expect([await call("write", ...within("one")), await call("write", ...within("two"))]).toMatchObject([
    { error: "approval_required" },
    { written: true },
  ]);
  expect([await call("once", ...within("one")), await call("once", ...within("two"))]).toMatchObject([
    { id: "ann" },
    { error: "limit_exceeded" },
  ]);
  for (const id of [undefined, "", "x".repeat(257)])
    expect((await call("write", ...within(id))).message).toContain("must name the conversation");
  expect((await post({ id: 1, method: "tools/list" })).result.tools).toHaveLength(3);
});

test("a lack of scopes hides the schema from a caller, but not from a dry run", async () => {
  const chat = (await site([tool("admin", { scopes: ["a"] })])).boundary.conversation({ principal: { id: "cy" } });
  const outcomes = [
    await chat.call("admin", { x: 1 }),
    await chat.dryRun("admin", { x: 1 }),
    await chat.dryRun("admin"),
  ];
  expect(outcomes.map(({ rejection }) => rejection.error)).toEqual(["denied", "invalid_arguments", "denied"]);
});
