// Test a script's hooks with no CLI and no model: `agoja test examples/hooks.test.ts`.

import assert from "node:assert/strict";
import { test } from "agoja/test";
import "./hooks.ts";

const bash = (command: string) =>
  ({ hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command } }) as const;

test("refuses a push, however it is wrapped", async (t) => {
  assert.deepEqual(await t.hook(bash("sh -c 'git push origin main'")), { deny: "Pushing is for people." });
});

test("only limits the time of a command that mentions one", async (t) => {
  const command = "echo 'git push'";
  assert.deepEqual(await t.hook(bash(command)), { input: { command, timeout: 30_000 } });
});
