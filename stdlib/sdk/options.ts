import type { Options } from "@anthropic-ai/claude-agent-sdk";

/** The options that are plain data, which is all that is left once the query has taken its callbacks. */
export type PlainOptions = Omit<Options, "abortController" | "hooks" | "canUseTool" | "onElicitation" | "onUserDialog">;

// The engine has no option of these names, so they reach the CLI as flags or in its initialize request.
const FLAGS = new Map([
  ["debug", "debug"],
  ["debugFile", "debug-file"],
  ["managedSettings", "managed-settings"],
  ["permissionPrompts", "permission-prompts"],
  ["projectConfigRoot", "project-config-root"],
  ["resumeDropsTurn", "resume-drops-turn"],
]);
const INITIALIZE_FIELDS = [
  "agentProgressSummaries",
  "forwardSubagentText",
  "perTaskStopAffordance",
  "planModeInstructions",
  "promptSuggestions",
  "supportedDialogKinds",
  "toolAliases",
];
// These choose how the SDK does something that agoja does in its own way.
const WITHOUT_EFFECT = ["executable", "executableArgs", "mcpServersDelivery", "pluginDelivery", "sessionStoreFlush"];

/** Returns the options for the engine, which checks them, and the fields to add to the initialize request. */
export function translate(given: PlainOptions) {
  const { env, outputFormat, spawnClaudeCodeProcess, systemPrompt, taskBudget, toolConfig, verbatimPrompts, ...rest } =
    given;
  if (spawnClaudeCodeProcess) {
    throw new Error("agoja's Agent SDK has no option spawnClaudeCodeProcess; name a wrapper with the option command");
  }
  const flags: Record<string, string | null> = {};
  const initialize: Record<string, unknown> = {};
  const options: Record<string, unknown> = { backend: "claude", retry: false, idleTimeoutMs: 0 };
  for (const [name, value] of Object.entries(rest)) {
    const flag = FLAGS.get(name);
    if (value == null || value === "" || WITHOUT_EFFECT.includes(name)) continue;
    if (INITIALIZE_FIELDS.includes(name)) initialize[name] = value;
    else if (!flag) options[name] = value;
    else if (value) flags[flag] = value === true ? null : typeof value === "string" ? value : JSON.stringify(value);
  }
  if (taskBudget) flags["task-budget"] = String(taskBudget.total);
  if (outputFormat) flags["json-schema"] = JSON.stringify(outputFormat.schema);
  Object.assign(flags, given.extraArgs);
  // Even an empty extraArgs would keep the engine from starting the next CLI early.
  options.extraArgs = Object.keys(flags).length > 0 ? flags : undefined;

  if (typeof systemPrompt === "object" && systemPrompt && !Array.isArray(systemPrompt)) {
    const { snapshot, ...prompt } = systemPrompt;
    initialize.systemPromptSnapshot = snapshot;
    options.systemPrompt = prompt.type === "custom" ? prompt.prompt : prompt;
  } else {
    options.systemPrompt = systemPrompt ?? "";
  }
  if (verbatimPrompts != null) options.expand = !verbatimPrompts;
  options.env = env ? changesFromInherited(env) : {};
  const previewFormat = toolConfig?.askUserQuestion?.previewFormat;
  if (previewFormat) Object.assign(options.env as object, { CLAUDE_CODE_QUESTION_PREVIEW_FORMAT: previewFormat });

  // The SDK passes over these where the engine would object.
  if (!given.maxTurns) delete options.maxTurns;
  if (!given.resume && !given.continue) delete options.forkSession;
  if (given.thinking) delete options.maxThinkingTokens;
  else if (given.maxThinkingTokens === 0) {
    Object.assign(options, { thinking: { type: "disabled" }, maxThinkingTokens: undefined });
  }
  return { options, initialize };
}

/**
 * The SDK's env replaces the environment, and the engine's is laid over it. Passing only
 * the changes also lets a run with `{ ...process.env }` be resumed from another shell.
 */
function changesFromInherited(env: Record<string, unknown>) {
  const changes: Record<string, string | undefined> = {};
  for (const name of new Set([...Object.keys(process.env), ...Object.keys(env)])) {
    const value = env[name] === undefined ? undefined : String(env[name]);
    if (value !== process.env[name]) changes[name] = value;
  }
  return changes;
}
