// Answer permission requests in code. One that no handler answers goes to the person at the terminal.
import { join, sep } from "node:path";
import { on, query } from "agoja";

on("PermissionRequest", "Edit|Write", ({ cwd, tool_input }) => {
  if (tool_input.file_path.startsWith(join(cwd, "docs") + sep)) return { allow: true };
  return { deny: "Only files under docs/ may change." };
});

export default async function () {
  const { text, denials } = await query("Document the cart.");
  return { text, refused: denials.map((denial) => denial.tool_name) };
}
