// A lead hands questions to subagents. Hooks see each subagent's calls, so they can list the sources.
import { basename } from "node:path";
import { on, query } from "agoja";

const sources = new Set<string>();

on("PreToolUse", "Read", ({ agent_id }) => {
  if (!agent_id) return { deny: "Leave the reading to a researcher." };
});
on("PostToolUse", "Read", ({ tool_input }) => {
  sources.add(basename(tool_input.file_path));
});
on("SubagentStart", "researcher", () => ({ context: "Name the file behind each finding." }));

export default async function () {
  const { text } = await query("Have researchers compare the cart's code with its tests, then report.", {
    agents: {
      researcher: {
        description: "Answers one question by reading files",
        prompt: "You answer one question from the project's files, in a sentence or two.",
        tools: ["Read", "Grep", "Glob"],
        model: "haiku",
      },
    },
  });
  return `${text}\nSources: ${[...sources].sort().join(", ")}`;
}
