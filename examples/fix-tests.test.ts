import assert from "node:assert/strict";
import { test } from "agoja/test";
import "./fix-tests.ts";

test("lets the agent edit the code, but not its tests", async (t) => {
  const edit = (file_path: string) =>
    t.hook({
      hook_event_name: "PermissionRequest",
      tool_name: "Edit",
      tool_input: { file_path, old_string: "a", new_string: "b" },
    });
  assert.deepEqual(await edit("cart.js"), { allow: true });
  assert.deepEqual(await edit("cart.test.js"), { deny: "Change the code, not its tests." });
});
