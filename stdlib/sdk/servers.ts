// Connects a query's in-process MCP servers to the CLI: those of createSdkMcpServer, and the MCP SDK's own.
import type { McpServerConfig } from "@anthropic-ai/claude-agent-sdk";

export interface RpcMessage {
  jsonrpc: "2.0";
  id?: string | number;
  method?: string;
  // biome-ignore lint/suspicious/noExplicitAny: each method has its own
  params?: any;
}

/** The MCP SDK's transport interface. The server sets the two callbacks. */
export class Transport {
  onmessage?: (message: RpcMessage, call: { signal: AbortSignal }) => void;
  onclose?: () => void;
  #waiting = new Map<RpcMessage["id"], (reply: RpcMessage) => void>();
  #notify: (message: RpcMessage) => Promise<unknown>;

  constructor(notify: (message: RpcMessage) => Promise<unknown>) {
    this.#notify = notify;
  }

  async start() {}

  async close() {
    this.onclose?.();
  }

  async send(message: RpcMessage) {
    if (message.method) {
      await this.#notify(message);
    } else {
      this.#waiting.get(message.id)?.(message);
      this.#waiting.delete(message.id);
    }
  }

  /** Hands the server a message from the CLI. For a request, it returns a promise of the reply. */
  deliver(message: RpcMessage, call: { signal: AbortSignal }) {
    const isRequest = message.method && message.id !== undefined;
    const reply = isRequest ? new Promise((resolve) => this.#waiting.set(message.id, resolve)) : undefined;
    this.onmessage?.(message, call);
    return reply;
  }
}

export class Servers {
  #connected = new Map<string, { transport: Transport; ready: Promise<unknown> }>();
  #notify: (server: string, message: RpcMessage) => Promise<unknown>;

  constructor(notify: (server: string, message: RpcMessage) => Promise<unknown>) {
    this.#notify = notify;
  }

  get names() {
    return [...this.#connected.keys()];
  }

  /** Connects the in-process servers among `configs` and drops the others. Returns `configs` as plain data. */
  set(configs: Record<string, McpServerConfig> = {}) {
    for (const [name, { transport }] of this.#connected) {
      if (configs[name]?.type === "sdk") continue;
      transport.close();
      this.#connected.delete(name);
    }
    const plain: Record<string, { type?: string; name?: string; timeout?: number; tools?: unknown }> = { ...configs };
    for (const [name, config] of Object.entries(configs)) {
      if (config.type !== "sdk") continue;
      plain[name] = { type: "sdk", name, timeout: config.timeout, tools: config.tools };
      if (this.#connected.has(name)) continue;
      const transport = new Transport((message) => this.#notify(name, message));
      this.#connected.set(name, { transport, ready: config.instance.connect(transport as never) });
    }
    return plain;
  }

  async forward(name: string, message: RpcMessage, call: { signal: AbortSignal }) {
    const server = this.#connected.get(name);
    await server?.ready;
    return server?.transport.deliver(message, call);
  }
}
