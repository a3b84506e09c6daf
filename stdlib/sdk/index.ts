// "@anthropic-ai/claude-agent-sdk" on agoja's engine. The official package supplies only the types.
import type * as sdk from "@anthropic-ai/claude-agent-sdk";
import { Query } from "./query.ts";

export { HOOK_EVENTS } from "./hooks.ts";
export * from "./sessions.ts";
export { AbortError } from "./stream.ts";
export { createSdkMcpServer, tool } from "./tools.ts";

export const EXIT_REASONS = ["clear", "resume", "logout", "prompt_input_exit", "other"];
export const SYSTEM_PROMPT_DYNAMIC_BOUNDARY = "__SYSTEM_PROMPT_DYNAMIC_BOUNDARY__";

export const query: typeof sdk.query = ({ prompt, options }) => {
  if (typeof prompt !== "string" && typeof prompt !== "object") {
    throw new TypeError("query takes { prompt, options }, where prompt is a string or an async iterable of messages");
  }
  return new Query(options, typeof prompt === "string").start(prompt);
};

export const startup: typeof sdk.startup = async ({ options, initializeTimeoutMs = 60_000 } = {}) => {
  const warm = new Query(options);
  const limit = setTimeout(
    () => warm.fail(new Error(`Claude Code did not start within ${initializeTimeoutMs} ms (initializeTimeoutMs)`)),
    initializeTimeoutMs,
  );
  try {
    await warm.initializationResult();
  } catch (error) {
    warm.close();
    throw error;
  } finally {
    clearTimeout(limit);
  }
  let used = false;
  return {
    query(prompt) {
      if (used) throw new Error("WarmQuery.query() can only be called once");
      used = true;
      return warm.start(prompt);
    },
    close() {
      if (!used) warm.close();
      used = true;
    },
    [Symbol.asyncDispose]: () => warm[Symbol.asyncDispose](),
  };
};

function lack(name: string, advice = "run this program on Node"): never {
  throw new Error(`agoja's Agent SDK has no ${name}(); ${advice}`);
}

export const prewarm = async () => lack("prewarm", "use query(), which starts the next CLI early by itself");
export const resolveSettings = async () => lack("resolveSettings");
export const matchDeniedModels = async () => lack("matchDeniedModels");
export const filterEscalatingDefaultMode = () => lack("filterEscalatingDefaultMode");
