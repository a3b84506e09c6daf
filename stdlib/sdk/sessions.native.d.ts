declare module "agoja/native" {
  import type { SessionMessage } from "@anthropic-ai/claude-agent-sdk";
  import type { SessionStoreEntry, StoredMessageOptions, StoredSession } from "agoja";

  export function projectKey(dir: string): string;
  /** null if the entries hold no conversation. */
  export function describeEntries(id: string, entries: SessionStoreEntry[]): StoredSession | null;
  export function messagesOfEntries(entries: SessionStoreEntry[], options: StoredMessageOptions): SessionMessage[];
  export function messagesOnDisk(id: string, options: StoredMessageOptions): Promise<SessionMessage[]>;
  export function forkEntries(
    id: string,
    entries: SessionStoreEntry[],
    options: { upToMessageId?: string; title?: string },
  ): { sessionId: string; entries: SessionStoreEntry[] };
  /** A stored conversation's entries, and then each subagent's. */
  export function exportSession(
    id: string,
    options: { dir?: string },
  ): Promise<{ subpath?: string; entries: SessionStoreEntry[] }[]>;
}
