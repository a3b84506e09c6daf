// Turns the SDK's hooks and canUseTool into the engine's handlers, which fail closed.

import type { CanUseTool, HookCallbackMatcher, HookEvent, Options } from "@anthropic-ai/claude-agent-sdk";
import type { SdkSession } from "agoja/native";

// biome-ignore lint/suspicious/noExplicitAny: events and answers are the CLI's JSON, which the engine checks
type Fields = Record<string, any>;
type Call = { signal: AbortSignal };

const DEFAULT_TIMEOUT_SECONDS = 600;

/** The field that a matcher tests, for each event. Where there is none, the CLI ignores the matcher. */
const SUBJECTS: Record<HookEvent, string | null> = {
  PreToolUse: "tool_name",
  PostToolUse: "tool_name",
  PostToolUseFailure: "tool_name",
  PostToolBatch: null,
  Notification: "notification_type",
  UserPromptSubmit: null,
  UserPromptExpansion: "command_name",
  SessionStart: "source",
  SessionEnd: "reason",
  Stop: null,
  StopFailure: "error",
  SubagentStart: "agent_type",
  SubagentStop: "agent_type",
  PreCompact: "trigger",
  PostCompact: "trigger",
  PreModelSwitch: "to_model",
  PostModelSwitch: "to_model",
  PermissionRequest: "tool_name",
  PermissionDenied: "tool_name",
  Setup: "trigger",
  TeammateIdle: null,
  TaskCreated: null,
  TaskCompleted: null,
  Elicitation: "mcp_server_name",
  ElicitationResult: "mcp_server_name",
  ConfigChange: "source",
  WorktreeCreate: null,
  WorktreeRemove: null,
  InstructionsLoaded: "load_reason",
  CwdChanged: null,
  FileChanged: null,
  DirectoryAdded: null,
  MessageDisplay: null,
};

export const HOOK_EVENTS = Object.keys(SUBJECTS);

export function addHooks(session: SdkSession, hooks: Options["hooks"]) {
  for (const [name, matchers] of Object.entries(hooks ?? {})) {
    if (!matchers?.length) continue;
    const subject = SUBJECTS[name as HookEvent];
    const groups = matchers.map((group) => ({ ...group, matches: compileMatcher(subject ? group.matcher : "") }));
    const longest = Math.max(...groups.map((group) => group.timeout ?? DEFAULT_TIMEOUT_SECONDS));
    // As under the SDK, an event's callbacks all start at once, so a denial hides nothing from the others.
    const handler = (event: Fields, call: Call) => {
      if (onlyAgojaRaises(event)) return;
      const outputs = groups
        .filter((group) => group.matches(subject ? event[subject] : ""))
        .flatMap((group) =>
          group.hooks.map((hook) => run(hook, event, call, group.timeout ?? DEFAULT_TIMEOUT_SECONDS, longest)),
        );
      return Promise.all(outputs).then((all) => all.map((output) => toAnswer(event, output)).reduce(merge, {}));
    };
    session.on(name, handler, { timeoutMs: longest * 1000 });
  }
}

/** The CLI reads a matcher as a list of whole names if it can, and otherwise as a regular expression. */
function compileMatcher(matcher: string | undefined): (subject: string) => boolean {
  if (!matcher || matcher === "*") return () => true;
  const names = matcher.split(/[|,]/).map((name) => name.trim());
  const pattern = names.every((name) => /^[\w-]*$/.test(name)) ? undefined : new RegExp(matcher);
  const test = (subject: string) => pattern?.test(subject) ?? names.includes(subject);
  return (subject) => test(subject) || (subject === "Agent" && test("Task"));
}

/** The CLI tells an SDK program of a conversation's start and end only around /clear and /compact. */
function onlyAgojaRaises({ hook_event_name: name, source, reason }: Fields) {
  if (name === "SessionStart") return source !== "clear" && source !== "compact";
  return name === "SessionEnd" && reason !== "clear";
}

/** The engine enforces the longest of an event's timeouts. A shorter one needs a timer of its own. */
async function run(hook: HookCallbackMatcher["hooks"][0], event: Fields, call: Call, seconds: number, longest: number) {
  if (seconds >= longest) return hook(event as never, event.tool_use_id, call);
  const signal = AbortSignal.any([call.signal, AbortSignal.timeout(seconds * 1000)]);
  return new Promise((resolve, reject) => {
    signal.addEventListener("abort", () => reject(new Error(`it ran past its timeout of ${seconds} s`)));
    Promise.resolve(hook(event as never, event.tool_use_id, { signal })).then(resolve, reject);
  });
}

/** Fields that are not the SDK's stay in the answer, where the engine refuses them by name. */
function toAnswer(event: Fields, output: unknown): Fields {
  if (output == null) return {};
  if (typeof output !== "object" || output instanceof Error) throw new TypeError(`it returned ${String(output)}`);
  const { async: _async, asyncTimeout: _timeout, ...sync } = output as Fields;
  const { continue: goOn, stopReason, decision, reason, hookSpecificOutput, ...answer } = sync;
  const name = event.hook_event_name;

  if (goOn === false) answer.halt = stopReason || "A hook stopped the turn.";
  if (decision === "block") answer.deny = reason || "Blocked by hook";
  else if (decision === "approve") Object.assign(answer, name === "PreToolUse" && { allow: true });
  else if (decision != null) throw new TypeError(`its decision is "${decision}", not "approve" or "block"`);
  if (hookSpecificOutput) Object.assign(answer, fromSpecific(hookSpecificOutput));
  // The engine would withhold the result, which under the SDK the model still sees.
  if (name === "PostToolUse" && (answer.deny || answer.halt)) answer.output ??= event.tool_response;
  return answer;
}

function fromSpecific(specific: Fields): Fields {
  const { hookEventName: _name, permissionDecision: verdict, permissionDecisionReason: why, ...others } = specific;
  const { additionalContext, updatedInput, updatedToolOutput, updatedMCPToolOutput, decision, ...answer } = others;
  if (additionalContext) answer.context = additionalContext;
  if (updatedInput) answer.input = updatedInput;
  const output = updatedToolOutput ?? updatedMCPToolOutput;
  if (output != null) answer.output = output;

  if (verdict === "allow" || verdict === "defer") answer[verdict] = true;
  else if (verdict === "deny") answer.deny = why || "Blocked by hook";
  else if (verdict === "ask") answer.ask = why || "A hook asks for permission.";
  else if (verdict != null) throw new TypeError(`its permissionDecision is "${verdict}", not "allow", "ask" or "deny"`);
  return decision ? { ...answer, ...fromPermission(decision) } : answer;
}

function fromPermission(result: Fields | null): Fields {
  if (result?.behavior === "allow") {
    return { allow: true, input: result.updatedInput, updatedPermissions: result.updatedPermissions };
  }
  if (result?.behavior !== "deny") throw new TypeError('it must return { behavior: "allow" } or { behavior: "deny" }');
  return { [result.interrupt ? "halt" : "deny"]: result.message || "Permission was not given." };
}

/** No callback can take back another's refusal, since the engine lets deny beat ask and ask beat allow. */
function merge(earlier: Fields, later: Fields): Fields {
  const merged = { ...earlier };
  for (const [field, value] of Object.entries(later)) merged[field] = value ?? earlier[field];
  if (earlier.context && later.context) merged.context = `${earlier.context}\n${later.context}`;
  return merged;
}

export function addCanUseTool(session: SdkSession, canUseTool: CanUseTool) {
  const handler = async (event: Fields, { signal }: Call) => {
    const rule = event.matched_ask_rule;
    const result = await canUseTool(event.tool_name, event.tool_input, {
      signal,
      suggestions: event.permission_suggestions,
      blockedPath: event.blocked_path,
      decisionReason: event.decision_reason,
      title: event.title,
      displayName: event.display_name,
      description: event.description,
      defaultToNo: event.default_to_no,
      suppressAlwaysAllowRule: event.suppress_always_allow_rule,
      toolUseID: event.tool_use_id,
      agentID: event.agent_id,
      requestId: event.tool_use_id,
      mcpServer: event.mcp_server,
      matchedAskRule: rule && { source: rule.source, toolName: rule.tool_name, ruleContent: rule.rule_content },
    });
    return fromPermission(result);
  };
  session.on("PermissionRequest", handler, {});
}
