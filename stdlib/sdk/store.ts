import type * as SDK from "@anthropic-ai/claude-agent-sdk";
import { describeEntries } from "agoja/native";

/** A summary's data. The names are the official SDK's, so that both can keep one store. */
interface Folded {
  isSidechain?: boolean;
  createdAt?: number;
  cwd?: string;
  gitBranch?: string;
  firstPrompt?: string;
  firstPromptLocked?: boolean;
  commandFallback?: string;
  customTitle?: string;
  aiTitle?: string;
  lastPrompt?: string;
  summaryHint?: string;
  tag?: string;
}

const latestWins = [
  ["customTitle", "customTitle"],
  ["aiTitle", "aiTitle"],
  ["lastPrompt", "lastPrompt"],
  ["summary", "summaryHint"],
  ["gitBranch", "gitBranch"],
  ["relocatedCwd", "cwd"],
] as const;

export function foldSessionSummary(
  previous: SDK.SessionSummaryEntry | undefined,
  key: SDK.SessionKey,
  entries: SDK.SessionStoreEntry[],
  options?: { mtime?: number },
): SDK.SessionSummaryEntry {
  const data: Folded = { ...previous?.data };
  for (const entry of entries) {
    data.isSidechain ??= entry.isSidechain === true;
    if (entry.timestamp) data.createdAt ??= Date.parse(entry.timestamp) || undefined;
    if (typeof entry.cwd === "string") data.cwd ||= entry.cwd;
    if (entry.type === "tag") data.tag = String(entry.tag ?? "") || undefined;
    for (const [field, name] of latestWins) {
      const value = entry[field];
      if (typeof value === "string") data[name] = value;
    }
    if (entry.type !== "user" || data.firstPromptLocked) continue;
    const firstPrompt = describeEntries(key.sessionId, [entry])?.firstPrompt;
    if (firstPrompt && JSON.stringify(entry.message).includes("<command-name>")) data.commandFallback ??= firstPrompt;
    else if (firstPrompt) Object.assign(data, { firstPrompt, firstPromptLocked: true });
  }
  return { sessionId: key.sessionId, mtime: options?.mtime ?? previous?.mtime ?? 0, data: { ...data } };
}

export function infoOfSummary({ sessionId, mtime, data }: SDK.SessionSummaryEntry): SDK.SDKSessionInfo | undefined {
  const folded: Folded = data;
  const { gitBranch, cwd, tag, createdAt } = folded;
  const customTitle = folded.customTitle || folded.aiTitle;
  const firstPrompt = folded.firstPrompt ?? folded.commandFallback;
  const summary = customTitle || folded.lastPrompt || folded.summaryHint || firstPrompt;
  if (!summary || folded.isSidechain) return undefined;
  return { sessionId, summary, lastModified: mtime, customTitle, firstPrompt, gitBranch, cwd, tag, createdAt };
}

interface Kept {
  projectKey: string;
  /** By subpath, where "" is the conversation itself. */
  transcripts: Map<string, SDK.SessionStoreEntry[]>;
  summary?: SDK.SessionSummaryEntry;
}

const nameOf = (key: SDK.SessionKey) => `${key.projectKey}/${key.sessionId}`;

export class InMemorySessionStore implements SDK.SessionStore {
  #conversations = new Map<string, Kept>();
  #clock = 0;

  async append(key: SDK.SessionKey, entries: SDK.SessionStoreEntry[]) {
    const kept: Kept = this.#conversations.get(nameOf(key)) ?? { projectKey: key.projectKey, transcripts: new Map() };
    const transcript = this.getEntries(key);
    for (const entry of entries) transcript.push(entry);
    kept.transcripts.set(key.subpath ?? "", transcript);
    this.#conversations.set(nameOf(key), kept);
    // No two appends share a time, so a listing keeps their order.
    this.#clock = Math.max(this.#clock + 1, Date.now());
    if (!key.subpath) kept.summary = foldSessionSummary(kept.summary, key, entries, { mtime: this.#clock });
  }

  #find(key: SDK.SessionKey) {
    return this.#conversations.get(nameOf(key))?.transcripts.get(key.subpath ?? "");
  }

  async load(key: SDK.SessionKey) {
    return this.#find(key) ?? null;
  }

  getEntries(key: SDK.SessionKey) {
    return this.#find(key) ?? [];
  }

  async listSessionSummaries(projectKey: string) {
    return [...this.#conversations.values()].flatMap((kept) => (kept.projectKey === projectKey && kept.summary) || []);
  }

  async listSessions(projectKey: string) {
    return (await this.listSessionSummaries(projectKey)).map(({ sessionId, mtime }) => ({ sessionId, mtime }));
  }

  async listSubkeys(key: SDK.SessionKey) {
    return [...(this.#conversations.get(nameOf(key))?.transcripts.keys() ?? [])].filter(Boolean);
  }

  async delete(key: SDK.SessionKey) {
    if (key.subpath) this.#conversations.get(nameOf(key))?.transcripts.delete(key.subpath);
    else this.#conversations.delete(nameOf(key));
  }

  get size() {
    return [...this.#conversations.values()].filter((kept) => kept.summary).length;
  }

  clear() {
    this.#conversations.clear();
  }
}
