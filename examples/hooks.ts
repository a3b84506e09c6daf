// Hooks refuse a call, rewrite it, or change what the model gets back. A guard that fails denies.
import { on, parseShell, query } from "agoja";

on("PreToolUse", "Bash", ({ tool_input }) => {
  // parseShell finds the commands in lists, pipes and `sh -c`, and ignores words that are only data.
  if (parseShell(tool_input.command).some(({ name, args }) => name === "git" && args.includes("push"))) {
    return { deny: "Pushing is for people." };
  }
});

on("PreToolUse", "Bash", ({ tool_input }) => ({ input: { ...tool_input, timeout: 30_000 } }));

on("PostToolUse", "Bash", ({ tool_response }) => {
  const stdout = tool_response.stdout.replace(/\bsk_live_\w+/g, "[redacted]");
  if (stdout !== tool_response.stdout) return { output: { ...tool_response, stdout } };
});

export default async function () {
  return (await query("Check the payment settings, then publish this project.")).text;
}
