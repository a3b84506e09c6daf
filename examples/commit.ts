// Put a command's output in a prompt, and get checked data back. `agoja run agoja:commit` is the full version.
import { $, query } from "agoja";

const diff = await $`git diff --staged`;
const { data } = await query(`Write a commit message for this change.\n\n${diff.stdout}`, {
  tools: [],
  schema: {
    type: "object",
    properties: { subject: { type: "string", maxLength: 72 }, body: { type: "string" } },
    required: ["subject", "body"],
  },
});
console.log(`${data.subject}\n\n${data.body}`);
