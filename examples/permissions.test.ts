import assert from "node:assert/strict";
import { test } from "agoja/test";
import "./permissions.ts";

test("grants a write under docs/, and none beside it", async (t) => {
  const write = (name: string) =>
    t.hook({
      hook_event_name: "PermissionRequest",
      tool_name: "Write",
      tool_input: { file_path: `${t.dir}/${name}`, content: "" },
    });
  assert.deepEqual(await write("docs/cart.md"), { allow: true });
  assert.deepEqual(await write("docs-old/cart.md"), { deny: "Only files under docs/ may change." });
});
