/** Tests for scripts, run by `agoja test`. */
declare module "agoja/test" {
  import type { AnyAnswer, HookEventName } from "agoja";

  export interface TestOptions {
    /** The default is `--timeout`, which is two minutes. */
    timeoutMs?: number;
    /** The backend of turns that name none. */
    backend?: "claude" | "codex";
    skip?: boolean;
  }

  export interface DeclareTest {
    (name: string, body: (t: TestContext) => unknown): void;
    (name: string, options: TestOptions, body: (t: TestContext) => unknown): void;
  }

  /** Declares a test. Each runs in a fresh runtime, in which the file's top level has just run. */
  export const test: DeclareTest & { skip: DeclareTest };

  export interface TestContext {
    /** The scratch folder in which the test starts. It is deleted afterwards. */
    readonly dir: string;
    /** What the model has been told so far, oldest first. */
    readonly requests: ModelRequest[];
    /** What the test and its imports have printed to standard output so far. */
    readonly stdout: string;
    /** Gives one event to the registered handlers and returns their merged answer, `{}` for no opinion. No CLI starts. */
    hook(event: TestEvent): Promise<AnyAnswer>;
    /** Adds replies to the scripted model. A missing or unused one fails the test. */
    model(replies: Reply[]): void;
    /** Queues a person's answers to `ask` and to permission requests. With none, nobody is there. */
    answer(...answers: string[]): void;
    /** Saves files, by their paths from `dir`. One that starts with `#!` is executable. */
    write(files: Record<string, string>): void;
    /** Runs a script as `agoja run` does, in the test's folder. Its path is from the test file. */
    run(script: string, options?: RunOptions): Promise<{ stdout: string; stderr: string; exitCode: number }>;
  }

  export interface RunOptions {
    args?: string[];
    /** As `--hooks`, with paths from the test file. */
    hooks?: string[];
    stdin?: string;
    /** The status that is expected; any other rejects. The default is 0. */
    exitCode?: number;
  }

  /** Common fields that are left out, such as `cwd` and `session_id`, are filled in. */
  export interface TestEvent {
    hook_event_name: HookEventName;
    tool_name?: string;
    tool_input?: Record<string, unknown>;
    [field: string]: unknown;
  }

  export interface ModelRequest {
    backend: "claude" | "codex";
    sessionId: string;
    model: string;
    system: string;
    /** The names of the tools on offer. */
    tools: string[];
    /** The last of `prompts`. */
    prompt: string;
    prompts: string[];
    /** Those of the whole conversation, oldest first. */
    toolResults: { id: string; text: string; isError: boolean }[];
    /** The request's JSON as it was sent. */
    body: string;
  }

  /** One answer of the scripted model, or a rule if it has `replies`. A string is short for `{ text }`. */
  export type Reply = string | ReplyFields;

  export interface ReplyFields {
    text?: string;
    echo?: boolean;
    data?: unknown;
    thinking?: string;
    tool?: string;
    input?: unknown;
    calls?: { tool: string; input?: unknown }[];
    status?: number;
    error?: string;
    code?: string;
    headers?: Record<string, string>;
    drop?: boolean;
    hang?: boolean;
    times?: number;
    forever?: boolean;
    copies?: number;
    deltas?: number;
    deltaDelayMs?: number;
    delayMs?: number;
    jitterMs?: number;
    seed?: number;
    usage?: { inputTokens?: number; outputTokens?: number; cacheReadTokens?: number; cacheWriteTokens?: number };
    /** Each conversation whose prompt contains this text plays `replies` by itself. */
    when?: string;
    replies?: Reply[];
  }
}
