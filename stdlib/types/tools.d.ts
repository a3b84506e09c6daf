declare module "agoja" {
  /** What the model passes to each built-in tool. Add your own tools by declaring this interface again. */
  export interface ToolInputs {
    Agent: {
      description: string;
      prompt: string;
      subagent_type?: string;
      model?: string;
      effort?: Effort;
      run_in_background?: boolean;
      name?: string;
      isolation?: "worktree" | "remote";
    };
    Artifact: { action?: string; file_path?: string; title?: string; url?: string; [field: string]: unknown };
    AskUserQuestion: {
      questions: {
        question: string;
        header: string;
        options: { label: string; description: string; preview?: string }[];
        multiSelect: boolean;
      }[];
      /** The chosen label for each question's text. A PermissionRequest handler fills it in through `input`. */
      answers?: Record<string, string>;
    };
    Bash: {
      command: string;
      description?: string;
      /** In milliseconds. */
      timeout?: number;
      run_in_background?: boolean;
      dangerouslyDisableSandbox?: boolean;
    };
    ClaudeDesign: { operation: string; arguments: Record<string, unknown> };
    CronCreate: { cron: string; prompt: string; recurring?: boolean; durable?: boolean };
    CronDelete: { id: string };
    CronList: Record<string, never>;
    Edit: { file_path: string; old_string: string; new_string: string; replace_all?: boolean };
    EnterPlanMode: Record<string, never>;
    EnterWorktree: { name?: string; path?: string };
    ExitPlanMode: { plan?: string; allowedPrompts?: { tool: "Bash"; prompt: string }[] };
    ExitWorktree: { action: "keep" | "remove"; discard_changes?: boolean };
    Glob: { pattern: string; path?: string };
    Grep: {
      pattern: string;
      path?: string;
      glob?: string;
      type?: string;
      output_mode?: "content" | "files_with_matches" | "count";
      multiline?: boolean;
      head_limit?: number;
      offset?: number;
      context?: number;
    } & Partial<Record<"-A" | "-B" | "-C", number> & Record<"-i" | "-n" | "-o", boolean>>;
    ListMcpResourcesTool: { server?: string };
    LSP: { operation: string; filePath: string; line?: number; character?: number };
    Monitor: { description: string; timeout_ms: number; command?: string; ws?: { url: string; protocols?: string[] } };
    NotebookEdit: {
      notebook_path: string;
      new_source: string;
      cell_id?: string;
      cell_type?: "code" | "markdown";
      edit_mode?: "replace" | "insert" | "delete";
    };
    OfferChromeSetup: { reason?: string };
    PowerShell: ToolInputs["Bash"];
    Projects: { method: string; path?: string; content?: string; local_path?: string; query?: string };
    PushNotification: { message: string };
    Read: { file_path: string; offset?: number; limit?: number; pages?: string };
    ReadMcpResourceDirTool: { server: string; uri: string };
    ReadMcpResourceTool: { server: string; uri: string };
    ReadNotifications: Record<string, never>;
    RemoteTrigger: { action: string; trigger_id?: string; session_id?: string; body?: Record<string, unknown> };
    ReportFindings: {
      findings: { file: string; line?: number; summary: string; failure_scenario: string; severity?: string }[];
    };
    ScheduleWakeup: { delaySeconds?: number; reason?: string; prompt?: string; stop?: boolean };
    SendFeedback: { type: string; title: string; details: string };
    Skill: { skill: string; args?: string };
    /** Another name for Agent. */
    Task: ToolInputs["Agent"];
    TaskCreate: { subject: string; description: string; activeForm?: string; metadata?: Record<string, unknown> };
    TaskGet: { taskId: string };
    TaskList: Record<string, never>;
    TaskStop: { task_id?: string; shell_id?: string };
    TaskUpdate: Partial<ToolInputs["TaskCreate"]> & {
      taskId: string;
      status?: "pending" | "in_progress" | "completed" | "deleted";
      owner?: string;
      addBlocks?: string[];
      addBlockedBy?: string[];
    };
    TodoWrite: { todos: { content: string; status: "pending" | "in_progress" | "completed"; activeForm: string }[] };
    ToolSearch: { query: string; max_results?: number };
    WebFetch: { url: string; prompt: string; offset?: number };
    WebSearch: { query: string; allowed_domains?: string[]; blocked_domains?: string[] };
    Workflow: { script?: string; scriptPath?: string; name?: string; args?: Record<string, unknown> };
    Write: { file_path: string; content: string };
  }

  /** What the common tools return. A PostToolUse handler's `output` must keep the shape. */
  export interface ToolResponses {
    Bash: { stdout: string; stderr: string; interrupted: boolean; backgroundTaskId?: string };
    Edit: { filePath: string; oldString: string; newString: string; originalFile: string | null };
    Glob: { filenames: string[]; numFiles: number; truncated: boolean };
    Grep: { filenames: string[]; numFiles: number; content?: string };
    WebFetch: { url: string; code: number; result: string };
    Write: { type: "create" | "update"; filePath: string; content: string; originalFile: string | null };
  }

  /** A built-in tool's name, or any other text. The union keeps completion working. */
  export type ToolName = keyof ToolInputs | (string & {});
  export type ToolInput<Name> = Name extends keyof ToolInputs ? ToolInputs[Name] : Record<string, any>;
  export type ToolResponse<Name> = Name extends keyof ToolResponses ? ToolResponses[Name] : any;

  /** A JSON Schema, or a zod 4 schema. */
  export type Schema = { readonly [keyword: string]: unknown } | { readonly _zod: { output: unknown } };

  /** The value that passes a schema. It is `any` where the schema's type does not say enough. */
  export type Checked<S> = S extends { _zod: { output: infer Output } }
    ? Output
    : S extends { enum: readonly (infer Choice)[] }
      ? Choice
      : S extends { type: "array"; items: infer Item }
        ? Checked<Item>[]
        : S extends { type: "object"; properties: infer Fields }
          ? CheckedObject<Fields, S extends { required: readonly (infer Name)[] } ? Name : never>
          : S extends { type: infer Type extends keyof Scalars }
            ? Scalars[Type]
            : any;
  type Scalars = { string: string; number: number; integer: number; boolean: boolean; null: null };
  type CheckedObject<Fields, Needed> = { -readonly [K in keyof Fields & Needed]: Checked<Fields[K]> } & {
    -readonly [K in Exclude<keyof Fields, Needed>]?: Checked<Fields[K]>;
  };

  /** A result in MCP's own form, for images, structured content or an error that is not thrown. */
  export interface ToolResult {
    content: ({ type: "text"; text: string } | { type: "image"; data: string; mimeType: string })[];
    structuredContent?: Record<string, unknown>;
    isError?: boolean;
  }

  export interface Tool {
    readonly name: string;
  }

  /**
   * Declares a tool that runs in the script. Offer it with `customTools`; hooks see it as `mcp__agoja__NAME`.
   * The handler gets checked arguments. A string goes to the model as it is, a ToolResult as its content,
   * any other value as JSON, and a throw as a tool error.
   */
  export function tool<const S extends Schema>(
    name: string,
    description: string,
    schema: S,
    handler: (input: Checked<S>, call: { signal: AbortSignal }) => unknown,
    /** Calls of one reply overlap only if their tools are `readOnly`. */
    options?: { readOnly?: boolean },
  ): Tool;
}
