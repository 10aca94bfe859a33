// Runs `taskpost mcp` under the official client, which checks each answer against its schema.
// Takes the folder that holds the SDK; reads a list of calls, and prints the tools and the results.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import process from "node:process";

const require = createRequire(`${process.argv[2]}/`);
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

const client = new Client({ name: "rig", version: "0" });
await client.connect(
  new StdioClientTransport({ command: "taskpost", args: ["mcp"], env: process.env }),
);
const { tools } = await client.listTools();
const results = [];
for (const call of JSON.parse(readFileSync(0, "utf8"))) {
  const refused = (error) => ({ isError: true, content: [{ text: error.message }] });
  results.push(await client.callTool(call, undefined, { timeout: 120_000 }).catch(refused));
}
await client.close();
process.stdout.write(JSON.stringify({ server: client.getServerVersion(), tools, results }));
