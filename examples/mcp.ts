// Connect an MCP server. Its tools are named mcp__SERVER__TOOL and pass through hooks like any other.
// This one comes from `npm install -g @modelcontextprotocol/server-filesystem`.
import { on, session } from "agoja";

on("PermissionRequest", /^mcp__files__/, ({ tool_name }) =>
  /__(read|list|search)_/.test(tool_name) ? { allow: true } : { deny: "This server is for reading." },
);

export default async function () {
  await using chat = session({
    mcpServers: { files: { command: "mcp-server-filesystem", args: [process.cwd()], alwaysLoad: true } },
  });
  const { text } = await chat.send("Use the files server to list this project and tidy it up.");
  for (const { name, status } of await chat.mcpServerStatus()) console.log(`${name}: ${status}`);
  return text;
}
