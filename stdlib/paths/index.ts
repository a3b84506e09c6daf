// "agoja/paths" turns what a tool call says into places on this machine. It only ever reads.
import { readdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve, sep } from "node:path";
import type { ShellWord } from "agoja";
import * as native from "agoja/native";
import type { Folders } from "agoja/paths";

export function projectOf(cwd: string): string {
  return real(process.env.CLAUDE_PROJECT_DIR || native.projectOf(cwd));
}

export function locate(word: ShellWord | string, { cwd, project }: Folders): string | undefined {
  const { text, dynamic } = typeof word === "string" ? { text: word, dynamic: false } : word;
  if (dynamic) {
    // Any process id, or name of a new temporary folder, is as good as another.
    const simpler = text.replace(/(?<=[\w.-])\$\$/g, "1").replace(/^\$\(mktemp -d ?-?t [\w.-]+\)/, "$(mktemp -d)");
    if (/^\/[^$`{]*$/.test(simpler) && simpler !== text) return simpler;
    const form = /^\$(?:(\w+)|\{(\w+)(?::\?|:-(\/[\w/]+))?\}|\(([\w -]+)\))(\/[^$`{]*)?$/;
    const [, plain, braced, fallback, command, rest = ""] = form.exec(simpler) ?? [];
    const start = new Map([
      ["HOME", homedir()],
      ["TMPDIR", process.env.TMPDIR || fallback],
      ["mktemp -d", join(tmpdir(), "tmp.XXXXXXXXXX")],
      ["PWD", cwd],
      ["pwd", cwd],
      ["git rev-parse --show-toplevel", project],
    ]).get(plain ?? braced ?? command);
    return start && start + rest;
  }
  if (text.startsWith("~"))
    return text.replace(/^~([^/]*)/, (_, user) => (user ? join(homedir(), "..", user) : homedir()));
  if (isAbsolute(text)) return text;
  return cwd && `${resolve(cwd)}/${text}`;
}

export function expand(word: ShellWord, folders: Folders): string[] {
  const longestPath = 4096;
  const path = locate(word, folders);
  if (!path || path.length > longestPath) return [];
  return word.glob ? [path, ...matches(resolve(path))] : [path];
}

function matches(pattern: string): string[] {
  if (!/[*?[]/.test(pattern)) return [pattern];
  const name = basename(pattern);
  const source = name
    .replace(/[.+$(){}|\\]/g, "\\$&")
    .replace(/\*+/g, ".*")
    .replaceAll("?", ".")
    .replaceAll("[!", "[^");
  const matcher = attempt(() => new RegExp(`^${name.startsWith(".") ? "" : "(?!\\.)"}${source}$`));
  return matches(dirname(pattern)).flatMap((folder) => {
    const entries = attempt(() => readdirSync(folder)) ?? [];
    return entries.filter((entry) => matcher?.test(entry)).map((entry) => join(folder, entry));
  });
}

export function real(path: string): string {
  const full = resolve(path);
  const found = attempt(() => realpathSync(path));
  if (found || dirname(full) === full) return found ?? full;
  // Writing to a link whose target is missing creates the target.
  return resolve(real(dirname(full)), attempt(() => readlinkSync(full)) ?? basename(full));
}

export function inside(path: string, folder: string): boolean {
  return join(path, sep).startsWith(join(folder, sep));
}

export function isFolder(path: string): boolean {
  return attempt(() => statSync(path).isDirectory()) ?? false;
}

export function isScratch(path: string, project: string): boolean {
  return [tmpdir(), "/tmp", "/var/tmp"].map(real).some((temp) => {
    if (path === temp || !inside(path, temp)) return false;
    const top = join(temp, path.slice(temp.length + 1).split(sep)[0]);
    return !inside(project, top) && !inside(real(homedir()), top);
  });
}

function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
