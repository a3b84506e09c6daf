declare module "agoja" {
  /** What a command of `$` rejects with. */
  export interface CommandError extends Error, CommandResult {
    name: "CommandError";
    code: "command_failed" | "timeout" | "aborted" | "too_large";
  }

  /** The right side of an `instanceof`. Only agoja makes these errors. */
  interface ErrorClass<Instance> {
    [Symbol.hasInstance](value: unknown): value is Instance;
  }

  export const AgentError: ErrorClass<AgentError>;
  export const CommandError: ErrorClass<CommandError>;
  export const MapError: ErrorClass<MapError>;
}
