// The official SDK's session functions, over `sessions` or over a store.

import type * as SDK from "@anthropic-ai/claude-agent-sdk";
import { type StoredSession, sessions } from "agoja";
import {
  describeEntries,
  exportSession,
  forkEntries,
  messagesOfEntries,
  messagesOnDisk,
  projectKey,
} from "agoja/native";
import { infoOfSummary } from "./store.ts";

export { foldSessionSummary, InMemorySessionStore } from "./store.ts";

type Place = SDK.SessionMutationOptions;

const isId = (id: unknown) => typeof id === "string" && /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(id);
const onDisk = ({ dir }: Place) => ({ backend: "claude" as const, dir: dir || undefined });
const keyOf = (sessionId: string, { dir }: Place) => ({ projectKey: projectKey(dir || "."), sessionId });
const pageOf = ({ limit = 0, offset = 0 }) => ({ limit: Math.max(limit, 0), offset: Math.max(offset, 0) });
const isMissing = (error: unknown) => (error as { code?: string }).code === "not_found";

function checkId(id: string) {
  if (!isId(id)) throw new Error(`Invalid sessionId: ${id}`);
}

function noneIfMissing(error: unknown): never[] {
  if (isMissing(error)) return [];
  throw error;
}

/** Rewords a missing conversation or message as the SDK does, since programs test for its words. */
function missing(id: string, { dir }: Place, anywhere = "") {
  return (error: Error): never => {
    if (!isMissing(error)) throw error;
    const message = /no message "(.*?)"/.exec(error.message)?.[1];
    if (message) throw new Error(`Message ${message} not found in session ${id}`);
    throw new Error(`Session ${id} not found${dir ? ` in project directory for ${dir}` : anywhere}`);
  };
}

const change = (id: string, place: Place, done: Promise<void>) =>
  done.catch(missing(id, place, " in any project directory"));

function plainInfo(info: StoredSession): SDK.SDKSessionInfo {
  delete info.path;
  return info;
}

async function describeStored(store: SDK.SessionStore, id: string, place: Place, mtime?: number) {
  const entries = (await store.load(keyOf(id, place))) ?? [];
  const info = describeEntries(id, entries);
  if (!info) return undefined;
  const lastWritten = entries.findLast((entry) => entry.timestamp)?.timestamp;
  return { ...info, lastModified: mtime ?? (lastWritten ? Date.parse(lastWritten) : Date.now()) };
}

async function listStored(store: SDK.SessionStore, options: SDK.ListSessionsOptions) {
  const project = projectKey(options.dir || ".");
  const summaries = await store.listSessionSummaries?.(project);
  const listed = (await store.listSessions?.(project)) ?? summaries;
  if (!listed) throw new Error("sessionStore.listSessions is not implemented, so the store cannot be listed");
  const known = new Map(summaries?.map((summary) => [summary.sessionId, summary]));
  const { limit, offset } = pageOf(options);
  const page = listed.toSorted((a, b) => b.mtime - a.mtime).slice(offset, limit ? offset + limit : undefined);
  const infos = await Promise.all(
    page.map(({ sessionId, mtime }) => {
      const summary = known.get(sessionId);
      if (summary && summary.mtime >= mtime) return infoOfSummary(summary);
      return describeStored(store, sessionId, options, mtime);
    }),
  );
  return infos.filter((info) => info !== undefined);
}

export async function listSessions(options: SDK.ListSessionsOptions = {}): Promise<SDK.SDKSessionInfo[]> {
  const { sessionStore, includeWorktrees, includeProgrammatic } = options;
  if (sessionStore) return listStored(sessionStore, options);
  const infos = await sessions.list({ ...onDisk(options), ...pageOf(options), includeWorktrees, includeProgrammatic });
  return infos.map(plainInfo);
}

export async function getSessionInfo(id: string, options: SDK.GetSessionInfoOptions = {}) {
  if (!isId(id)) return undefined;
  if (options.sessionStore) return describeStored(options.sessionStore, id, options);
  const info = await sessions.get(id, onDisk(options));
  return info && plainInfo(info);
}

export async function getSessionMessages(id: string, options: SDK.GetSessionMessagesOptions = {}) {
  if (!isId(id)) return [];
  const { sessionStore, includeSystemMessages } = options;
  const wanted = { ...onDisk(options), ...pageOf(options), includeSystemMessages };
  if (sessionStore) return messagesOfEntries((await sessionStore.load(keyOf(id, options))) ?? [], wanted);
  return messagesOnDisk(id, wanted).catch(noneIfMissing);
}

async function storedSubagents(store: SDK.SessionStore, key: SDK.SessionKey) {
  const subpaths = (await store.listSubkeys?.(key)) ?? [];
  return new Map(
    subpaths.flatMap((subpath) => {
      const agentId = /^subagents\/(?:.*\/)?agent-([^/]+)$/.exec(subpath)?.[1];
      return agentId ? [[agentId, subpath] as const] : [];
    }),
  );
}

export async function listSubagents(id: string, options: SDK.ListSubagentsOptions = {}) {
  if (!isId(id)) return [];
  const store = options.sessionStore;
  if (!store) return (await sessions.subagents(id, onDisk(options)).catch(noneIfMissing)).map(({ agentId }) => agentId);
  if (!store.listSubkeys) throw new Error("sessionStore.listSubkeys is not implemented, so subagents cannot be listed");
  return [...(await storedSubagents(store, keyOf(id, options))).keys()];
}

export async function getSubagentMessages(id: string, agentId: string, options: SDK.GetSubagentMessagesOptions = {}) {
  if (!isId(id) || !agentId) return [];
  const store = options.sessionStore;
  const wanted = { ...onDisk(options), ...pageOf(options), agentId };
  if (!store) return messagesOnDisk(id, wanted).catch(noneIfMissing);
  const key = keyOf(id, options);
  const subpath = (await storedSubagents(store, key)).get(agentId) ?? `subagents/agent-${agentId}`;
  const entries = (await store.load({ ...key, subpath })) ?? [];
  const { toolUseId = null, parentAgentId = null } = entries.findLast(({ type }) => type === "agent_metadata") ?? {
    type: "",
  };
  return messagesOfEntries(entries, wanted).map(
    (message) => ({ ...message, parent_tool_use_id: toolUseId, parent_agent_id: parentAgentId }) as SDK.SessionMessage,
  );
}

function label(store: SDK.SessionStore, sessionId: string, place: Place, entry: SDK.SessionStoreEntry) {
  const stamp = { sessionId, uuid: crypto.randomUUID(), timestamp: new Date().toISOString() };
  return store.append(keyOf(sessionId, place), [{ ...entry, ...stamp }]);
}

export async function renameSession(id: string, title: string, options: Place = {}) {
  checkId(id);
  const customTitle = title.trim();
  if (!customTitle) throw new Error("title must be non-empty");
  if (options.sessionStore) await label(options.sessionStore, id, options, { type: "custom-title", customTitle });
  else await change(id, options, sessions.rename(id, customTitle, onDisk(options)));
}

export async function tagSession(id: string, tag: string | null, options: Place = {}) {
  checkId(id);
  if (tag !== null && !tag.trim()) throw new Error("tag must be non-empty (use null to clear)");
  if (options.sessionStore) await label(options.sessionStore, id, options, { type: "tag", tag: tag?.trim() ?? "" });
  else await change(id, options, sessions.tag(id, tag, onDisk(options)));
}

function archiver(method: "archive" | "unarchive") {
  return async (id: string, options: Place = {}) => {
    checkId(id);
    if (options.sessionStore) throw new Error("Archiving is not supported with sessionStore");
    await change(id, options, sessions[method](id, onDisk(options)));
  };
}

export const archiveSession = archiver("archive");
export const unarchiveSession = archiver("unarchive");

export async function deleteSession(id: string, options: Place = {}) {
  checkId(id);
  if (options.sessionStore) await options.sessionStore.delete?.(keyOf(id, options));
  else await change(id, options, sessions.delete(id, onDisk(options)));
}

export async function forkSession(id: string, options: SDK.ForkSessionOptions = {}): Promise<SDK.ForkSessionResult> {
  checkId(id);
  const { sessionStore, upToMessageId, title } = options;
  const forkStored = async (store: SDK.SessionStore) => {
    const stored = (await store.load(keyOf(id, options))) ?? [];
    const { sessionId, entries } = forkEntries(id, stored, { upToMessageId, title });
    await store.append(keyOf(sessionId, options), entries);
    return { sessionId };
  };
  const fork = sessionStore
    ? forkStored(sessionStore)
    : sessions.fork(id, { ...onDisk(options), upToMessageId, title });
  return fork.catch(missing(id, options));
}

export async function importSessionToStore(
  id: string,
  store: SDK.SessionStore,
  options: SDK.ImportSessionToStoreOptions = {},
) {
  checkId(id);
  const size = options.batchSize && options.batchSize > 0 ? options.batchSize : 500;
  for (const { subpath, entries } of await exportSession(id, onDisk(options)).catch(missing(id, {}))) {
    if (subpath && options.includeSubagents === false) return;
    const key = { ...keyOf(id, options), ...(subpath && { subpath }) };
    for (let at = 0; at < entries.length; at += size) await store.append(key, entries.slice(at, at + size));
  }
}
