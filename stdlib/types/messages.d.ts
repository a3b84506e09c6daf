declare module "agoja" {
  export interface TextBlock {
    type: "text";
    text: string;
  }
  export interface ImageBlock {
    type: "image";
    source: { type: "base64"; media_type: string; data: string } | { type: "url"; url: string };
  }
  export interface ThinkingBlock {
    type: "thinking";
    thinking: string;
  }
  export interface ToolUseBlock {
    type: "tool_use";
    id: string;
    name: ToolName;
    input: Record<string, any>;
  }
  export interface ToolResultBlock {
    type: "tool_result";
    tool_use_id: string;
    content?: string | (TextBlock | ImageBlock)[];
    is_error?: boolean;
  }

  /** Token counts under the API's names. */
  export interface ApiUsage {
    input_tokens: number;
    output_tokens: number;
    cache_read_input_tokens?: number;
    cache_creation_input_tokens?: number;
  }

  export interface Denial {
    tool_name: ToolName;
    tool_use_id: string;
    tool_input: Record<string, any>;
  }

  export interface BaseMessage {
    uuid: string;
    session_id: string;
  }

  /** One block of the model's reply. The blocks of one reply share `message.id`. */
  export interface AssistantMessage extends BaseMessage {
    type: "assistant";
    message: {
      id: string;
      role: "assistant";
      model: string;
      content: (TextBlock | ThinkingBlock | ToolUseBlock)[];
      usage: ApiUsage;
    };
    /** The Agent call that this belongs to, or null outside a subagent. */
    parent_tool_use_id: string | null;
    /** Set when the text is the CLI's report of an API failure, such as "rate_limit". */
    error?: string;
  }

  /** What the model is told: mostly tool results. */
  export interface UserMessage extends BaseMessage {
    type: "user";
    message: { role: "user"; content: string | (TextBlock | ImageBlock | ToolResultBlock)[] };
    parent_tool_use_id: string | null;
    tool_use_result?: unknown;
  }

  /** A piece of a reply as it is written. It comes only with `includePartialMessages`. */
  export interface PartialMessage extends BaseMessage {
    type: "stream_event";
    event:
      | { type: "message_start"; message: AssistantMessage["message"] }
      | { type: "content_block_start"; index: number; content_block: TextBlock | ThinkingBlock | ToolUseBlock }
      | {
          type: "content_block_delta";
          index: number;
          delta:
            | { type: "text_delta"; text: string }
            | { type: "thinking_delta"; thinking: string }
            | { type: "signature_delta"; signature: string }
            | { type: "input_json_delta"; partial_json: string };
        }
      | { type: "content_block_stop"; index: number }
      | { type: "message_delta"; delta: { stop_reason: string | null }; usage: Partial<ApiUsage> }
      | { type: "message_stop" };
    parent_tool_use_id: string | null;
  }

  /** The CLI's own account of a turn. Its cost is the conversation's so far; `Result.costUsd` is the turn's. */
  export interface ResultMessage extends BaseMessage {
    type: "result";
    subtype:
      | "success"
      | "error_during_execution"
      | "error_max_turns"
      | "error_max_budget_usd"
      | "error_max_structured_output_retries";
    is_error: boolean;
    result?: string;
    errors?: string[];
    structured_output?: unknown;
    terminal_reason?: string;
    num_turns: number;
    duration_ms: number;
    total_cost_usd: number;
    usage: ApiUsage;
    modelUsage: Record<string, { inputTokens: number; outputTokens: number; costUSD: number }>;
    permission_denials: Denial[];
  }

  /** The fields of a system message, by its `subtype`. */
  export interface SystemMessages {
    init: {
      cwd: string;
      model: string;
      permissionMode: PermissionMode;
      tools: string[];
      mcp_servers: { name: string; status: string }[];
      slash_commands: string[];
      skills: string[];
      plugins: { name: string; path: string }[];
      agents?: string[];
      claude_code_version: string;
    };
    status: { status: "compacting" | "requesting" | null; permissionMode?: PermissionMode };
    api_retry: { attempt: number; max_retries: number; retry_delay_ms: number; error_status: number | null };
    compact_boundary: { compact_metadata: { trigger: "manual" | "auto"; pre_tokens: number; post_tokens?: number } };
    informational: { content: string; level: "info" | "notice" | "suggestion" | "warning" };
    local_command_output: { content: string };
    notification: { key: string; text: string };
    permission_denied: { tool_name: ToolName; tool_use_id: string; message: string };
    hook_started: { hook_id: string; hook_name: string; hook_event: HookEventName };
    hook_response: SystemMessages["hook_started"] & { outcome: "success" | "error" | "cancelled"; output: string };
    task_started: { task_id: string; tool_use_id?: string; description: string; subagent_type?: string };
    task_progress: SystemMessages["task_started"] & { last_tool_name?: string };
    task_updated: { task_id: string; patch: { status?: string; error?: string } };
    task_notification: { task_id: string; status: "completed" | "failed" | "stopped"; summary: string };
    background_tasks_changed: { tasks: { task_id: string; task_type: string; description: string }[] };
  }
  export type SystemMessage = {
    [Subtype in keyof SystemMessages]: BaseMessage & { type: "system"; subtype: Subtype } & SystemMessages[Subtype];
  }[keyof SystemMessages];

  export interface ToolProgressMessage extends BaseMessage {
    type: "tool_progress";
    tool_name: ToolName;
    tool_use_id: string;
    elapsed_time_seconds: number;
  }

  export interface RateLimitMessage extends BaseMessage {
    type: "rate_limit_event";
    rate_limit_info: { status: "allowed" | "allowed_warning" | "rejected"; resetsAt?: number; utilization?: number };
  }

  /** What iterating a turn yields. The CLI has more kinds and fields than these; they arrive unchanged. */
  export type Message =
    | AssistantMessage
    | UserMessage
    | PartialMessage
    | ResultMessage
    | SystemMessage
    | ToolProgressMessage
    | RateLimitMessage;
}
