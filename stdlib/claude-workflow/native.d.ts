declare module "agoja/native" {
  /** Calls `fn` in a scope that is shown as `name` and known by `identity`. A failure that ends it runs again on a resume. */
  export function inScope<Value>(name: string, identity: string, fn: () => Promise<Value>): Promise<Value>;
  /** Shows a line among the run's progress. */
  export function notice(text: string): void;
  export function runInfo(): {
    /** Whether the default export's argument is JSON, from `--args` or a caller. */
    hasJsonArgs: boolean;
    /** 0 for no limit. */
    maxOutputTokens: number;
    /** Those of the turns taken or replayed so far, so a loop that steers by it resumes on the same course. */
    outputTokens: number;
    resumeCommand: string;
  };
}
