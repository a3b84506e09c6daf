// One script can mix agents: Claude Code writes a change, Codex reviews it, and Claude Code answers the review.
import { $, query, session } from "agoja";

const review = {
  type: "object",
  properties: { problems: { type: "array", items: { type: "string" } } },
  required: ["problems"],
} as const;

await using author = session({ backend: "claude", permissionMode: "acceptEdits" });
await author.send("Fix the total in cart.js.");

for (let round = 1; ; round++) {
  const diff = await $`git diff`;
  const { data } = await query(`Review this change. List only real problems.\n\n${diff.stdout}`, {
    backend: "codex",
    permissionMode: "plan",
    schema: review,
  });
  if (data.problems.length === 0) break;
  const problems = data.problems.join("\n");
  if (round === 3) throw new Error(`Codex still objects:\n${problems}`);
  console.log(`Codex objects: ${problems}`);
  await author.send(`A reviewer found these problems. Fix them.\n${problems}`);
}
console.log("Codex approves.");
