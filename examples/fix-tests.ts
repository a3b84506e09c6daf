// The whole job: a guarded conversation that goes on until the tests pass. This is `make demo`.
import { $, on, parseShell, session } from "agoja";

const isTest = (path: string) => path.endsWith(".test.js");

on("PreToolUse", "Bash", ({ tool_input }) => {
  if (parseShell(tool_input.command).some(({ name, args }) => name === "rm" && args.some(isTest))) {
    return { deny: "Deleting a test does not fix it." };
  }
});

on("PermissionRequest", "Edit", ({ tool_input }) =>
  isTest(tool_input.file_path) ? { deny: "Change the code, not its tests." } : { allow: true },
);

export default async function () {
  await using fixer = session();
  let prompt = "The tests of this project fail. Fix the code.";
  for (let round = 1; round <= 3; round++) {
    await fixer.send(prompt);
    const tests = await $`npm test`.nothrow();
    if (tests.exitCode === 0) return `Round ${round}: the tests pass.`;
    console.log(`Round ${round}: the tests still fail.`);
    prompt = `The tests still fail:\n${tests.stdout}`;
  }
  throw new Error("The tests still fail after three rounds.");
}
