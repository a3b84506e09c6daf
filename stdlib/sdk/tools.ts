// tool and createSdkMcpServer: as much of an MCP server as serving tools takes.
import { createRequire } from "node:module";
import type * as sdk from "@anthropic-ai/claude-agent-sdk";
import type { ZodType } from "zod";
import type { RpcMessage, Transport } from "./servers.ts";

type Definition = sdk.SdkMcpToolDefinition;
type ServerOptions = Parameters<typeof sdk.createSdkMcpServer>[0];

const INVALID_PARAMS = -32602;
const METHOD_NOT_FOUND = -32601;

export const tool: typeof sdk.tool = (name, description, inputSchema, handler, extras) => {
  const meta = {
    ...(extras?.searchHint && { "anthropic/searchHint": extras.searchHint }),
    ...(extras?.alwaysLoad && { "anthropic/alwaysLoad": true }),
  };
  const _meta = Object.keys(meta).length > 0 ? meta : undefined;
  return { name, description, inputSchema, handler, annotations: extras?.annotations, _meta };
};

export function createSdkMcpServer(options: ServerOptions) {
  const { name, timeout } = options;
  return { type: "sdk", name, instance: new ToolServer(options), ...(timeout !== undefined && { timeout }) };
}

/** Like the MCP SDK's McpServer it connects to a transport, but to any number at once. */
class ToolServer {
  #options: ServerOptions;
  #tools = new Map<string, { definition: Definition; schema: ArgumentSchema }>();

  constructor(options: ServerOptions) {
    this.#options = options;
    for (const definition of options.tools ?? []) {
      if (this.#tools.has(definition.name)) throw new Error(`Tool ${definition.name} is already registered`);
      this.#tools.set(definition.name, { definition, schema: argumentSchema(definition) });
    }
  }

  async connect(transport: Transport) {
    transport.onmessage = async (message, { signal }) => {
      if (message.id === undefined || !message.method) return;
      const result = await this.#answer(message, signal);
      const outcome = result ? { result } : { error: { code: METHOD_NOT_FOUND, message: "Method not found" } };
      await transport.send({ jsonrpc: "2.0", id: message.id, ...outcome });
    };
  }

  #answer({ id, method, params }: RpcMessage, signal: AbortSignal) {
    const { name, version = "1.0.0", instructions, tools } = this.#options;
    switch (method) {
      case "initialize": {
        const capabilities = tools ? { tools: { listChanged: true } } : {};
        return { protocolVersion: params.protocolVersion, capabilities, serverInfo: { name, version }, instructions };
      }
      case "ping":
        return {};
      case "tools/list":
        return { tools: this.#list() };
      case "tools/call":
        return this.#call(params.name, params.arguments ?? {}, { signal, requestId: id, _meta: params._meta });
    }
  }

  #list() {
    return Array.from(this.#tools.values(), ({ definition: { name, description, annotations, _meta }, schema }) => ({
      name,
      description,
      inputSchema: schema.json,
      annotations,
      _meta: this.#options.alwaysLoad ? { "anthropic/alwaysLoad": true, ..._meta } : _meta,
    }));
  }

  async #call(name: string, input: Record<string, unknown>, extra: object) {
    try {
      const found = this.#tools.get(name);
      if (!found) throw new Error(`MCP error ${INVALID_PARAMS}: Tool ${name} not found`);
      const { value, issues } = await found.schema.check(input);
      if (issues?.length) {
        const problem = `Invalid arguments for tool ${name}: ${JSON.stringify(issues, null, 2)}`;
        throw new Error(`MCP error ${INVALID_PARAMS}: Input validation error: ${problem}`);
      }
      const result = await found.definition.handler(value as never, extra);
      if (typeof result !== "object" || !result) throw new Error(`Tool ${name} must return { content: [...] }`);
      return { ...result, content: result.content ?? [] };
    } catch (error) {
      return {
        content: [{ type: "text", text: error instanceof Error ? error.message : String(error) }],
        isError: true,
      };
    }
  }
}

interface ArgumentSchema {
  json: object;
  check(input: Record<string, unknown>): Promise<{ value?: unknown; issues?: readonly unknown[] }>;
}

/** Works on the program's own zod schemas, field by field, so that agoja needs no copy of zod. */
function argumentSchema({ name, inputSchema = {} }: Definition): ArgumentSchema {
  const describe = (schema: ZodType, what: string) => {
    const converter = schema?.["~standard"]?.jsonSchema;
    if (converter) return converter.input({ target: "draft-07" });
    // zod/mini and zod before 4.2 leave the conversion to their core, which the program must have installed.
    if (schema?._zod)
      return createRequire(process.argv[1])("zod/v4/core").toJSONSchema(schema, { target: "draft-7", io: "input" });
    const advice = schema?._def
      ? `this one is zod 3's, so install zod 4 or import from "zod/v4"`
      : "such as z.string()";
    throw new TypeError(`${what} of the tool ${name} must be a schema of zod 4: ${advice}`);
  };
  if ("~standard" in inputSchema) {
    const whole = inputSchema as unknown as ZodType;
    return { json: describe(whole, "the input"), check: async (input) => whole["~standard"].validate(input) };
  }

  const fields = Object.entries(inputSchema as Record<string, ZodType>);
  const properties = fields.map(([key, field]) => {
    const { $schema: _, ...described } = describe(field, `the field ${key}`);
    // A recursive field refers to its own root, which is now a property.
    const moved = JSON.stringify(described).replaceAll('"$ref":"#', () => `"$ref":"#/properties/${key}`);
    return [key, JSON.parse(moved)];
  });
  const required = fields.filter(([, field]) => field._zod.optin === undefined).map(([key]) => key);
  return {
    json: {
      $schema: "http://json-schema.org/draft-07/schema#",
      type: "object",
      properties: Object.fromEntries(properties),
      ...(required.length > 0 && { required }),
    },
    async check(input) {
      const value: Record<string, unknown> = {};
      const issues = [];
      for (const [key, field] of fields) {
        const { data, error } = await field.safeParseAsync(input[key]);
        if (error) issues.push(...error.issues.map((issue) => ({ ...issue, path: [key, ...issue.path] })));
        else if (data !== undefined) value[key] = data;
      }
      return { value, issues };
    },
  };
}
