// agoja:audit logs each tool call and its outcome, as lines of JSON in a private file for each conversation.
import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { on, stateDir } from "agoja";

const LONGEST_TEXT = 8192;

on("PreToolUse", (call) => log(call, "called", { cwd: call.cwd, input: call.tool_input }));
on("PostToolUse", (call) => log(call, "succeeded", { durationMs: call.duration_ms, output: call.tool_response }));
on("PostToolUseFailure", (call) => log(call, "failed", { durationMs: call.duration_ms, error: call.error }));
on("PermissionDenied", (call) => log(call, "denied", { error: call.reason }));

type Call = { session_id: string; agent_id?: string; tool_name: string; tool_use_id: string };

function log(
  { session_id: session, agent_id: agent, tool_name: tool, tool_use_id: id }: Call,
  event: string,
  details: object,
) {
  const file = process.env.AGOJA_AUDIT_LOG || join(stateDir(), "audit", `${encodeURIComponent(session)}.jsonl`);
  const entry = { version: 1, time: new Date().toISOString(), session, agent, id, tool, event, ...details };
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  // One write for each line keeps the lines of parallel calls whole.
  appendFileSync(file, `${JSON.stringify(entry, clip)}\n`, { mode: 0o600 });
}

function clip(_key: string, value: unknown): unknown {
  if (typeof value !== "string" || value.length <= LONGEST_TEXT) return value;
  return `${value.slice(0, LONGEST_TEXT)}… (${value.length} characters in all)`;
}
