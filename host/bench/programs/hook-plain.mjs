import { readFileSync } from "node:fs";
import { refusal } from "./hook-rules.mjs";

const event = JSON.parse(readFileSync(0, "utf8"));
const reason = event.tool_name === "Bash" && refusal(event.tool_input.command);
const denial = { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: reason };
console.log(JSON.stringify(reason ? { hookSpecificOutput: denial } : {}));
