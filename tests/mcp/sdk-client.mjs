// Checks `director mcp` with the client of the official TypeScript SDK, in both protocol lifecycles.
// usage: node sdk-client.mjs BINARY      It needs @modelcontextprotocol/client.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempDisposableSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const LIFECYCLES = [
  { mode: "legacy", expectedVersion: "2025-11-25" },
  { mode: "auto", expectedVersion: "2026-07-28" },
];

function createAdoptedRepo(binary, env) {
  const cwd = join(env.HOME, "acme api");
  mkdirSync(cwd);
  execFileSync("git", ["init", "--quiet", "--initial-branch", "main"], { cwd, env });
  execFileSync("git", ["remote", "add", "origin", "https://example.com/acme/api.git"], { cwd, env });
  execFileSync(binary, ["adopt"], { cwd, env, stdio: "pipe" });
  return cwd;
}

async function callTool(client, name, toolArguments) {
  const result = await client.callTool({ name, arguments: toolArguments });
  assert.equal(result.isError, false, result.content[0].text);
  return result.content[0].text;
}

async function emitEvent(client, toolArguments) {
  const text = await callTool(client, "emit", toolArguments);
  return text.split("\n")[0];
}

async function checkTools(client) {
  const { tools } = await client.listTools();
  assert.deepEqual(
    tools.map((tool) => tool.name),
    ["open", "emit", "resolve", "search", "show", "ack", "amend", "retract", "reopen"],
  );

  const invalidResult = await client.callTool({ name: "emit", arguments: { type: "note", text: "x" } });
  assert.equal(invalidResult.isError, true);
  assert.match(invalidResult.content[0].text, /no argument `text`/);

  const itemId = await emitEvent(client, { type: "open-item", body: "Add cursor pagination" });
  const mailId = await emitEvent(client, { type: "note", body: "Freeze on Friday", to: "all" });
  assert.match(await callTool(client, "open", {}), new RegExp(itemId));
  assert.match(await callTool(client, "search", { query: "pagination" }), new RegExp(itemId));
  assert.match(await callTool(client, "show", { id: itemId }), /Add cursor pagination/);
  assert.match(await callTool(client, "resolve", { ids: [itemId] }), new RegExp(`closed ${itemId}`));
  assert.match(await callTool(client, "ack", { ids: [mailId] }), new RegExp(`acknowledged ${mailId}`));
}

async function checkLifecycle(binary, { mode, expectedVersion }) {
  using homeDirectory = mkdtempDisposableSync(join(tmpdir(), "director-mcp-"));
  const env = { HOME: realpathSync(homeDirectory.path), PATH: process.env.PATH };
  const repoDirectory = createAdoptedRepo(binary, env);

  const options = { capabilities: { roots: {} }, versionNegotiation: { mode } };
  const client = new Client({ name: "sdk-client", version: "1" }, options);
  client.setRequestHandler("roots/list", () => ({ roots: [{ uri: pathToFileURL(repoDirectory).href }] }));
  // The working directory is outside the repo, so only the root can select the project.
  await client.connect(new StdioClientTransport({ command: binary, args: ["mcp"], cwd: env.HOME, env }));
  try {
    assert.equal(client.getNegotiatedProtocolVersion(), expectedVersion);
    await checkTools(client);
  } finally {
    await client.close();
  }
  console.log(`protocol ${expectedVersion}: passed`);
}

for (const lifecycle of LIFECYCLES) {
  await checkLifecycle(resolve(process.argv[2]), lifecycle);
}
