// agoja:guard stops destructive commands, access to secrets and changes to the hooks themselves.
// It prevents accidents. It is not a sandbox: it sees what a command says, not what a program does.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve, sep } from "node:path";
import { hookFiles, on, parseShell, type ShellCommand, type ShellWord } from "agoja";
import { expand, type Folders, inside, isFolder, isScratch, locate, projectOf, real } from "agoja/paths";

type Verdict = { deny: string } | { ask: string } | undefined;
type Call = ShellCommand & Folders;

on("PreToolUse", "Bash|Monitor", ({ tool_input, cwd = ".", session_cwd = cwd }) => {
  const project = projectOf(session_cwd);
  const verdicts = parseShell(tool_input.command ?? "").flatMap((command) => {
    const call = { ...command, project, cwd: locate(command.dir, { cwd, project }) };
    return [deletion(call), git(call), system(call), unseenCode(call), files(call)];
  });
  return strictest(verdicts);
});

on("PreToolUse", "Read", ({ tool_input, cwd = "." }) => reading(named(tool_input.file_path, cwd)));

on("PreToolUse", "Grep", ({ tool_input: { path = ".", glob = "" }, cwd = "." }) => {
  const patterns = glob.split(/[\s,{}]/).filter((pattern) => !pattern.startsWith("!"));
  return strictest(["", ...patterns].map((pattern) => reading(join(named(path, cwd), pattern))));
});

on("PreToolUse", "Edit|Write|NotebookEdit", ({ tool_input, cwd = ".", session_cwd = cwd }) => {
  const path = "notebook_path" in tool_input ? tool_input.notebook_path : tool_input.file_path;
  return writing(named(path, cwd), hookFiles(projectOf(session_cwd)));
});

function deletion(call: Call): Verdict {
  const { name, args, via, project } = call;
  const finds = name === "find" && (args.includes("-delete") || /-exec(dir)? (\S*\/)?rm /.test(args.join(" ")));
  const syncs = name === "rsync" && args.some((arg) => arg.startsWith("--delete")) && !flag(args, "n", "--dry-run");
  const targets = finds ? startingPoints(call) : syncs ? call.writes.slice(0, 1) : trees(call);
  const fed = isRecursive(call) && via.some((by) => oneOf(by, "xargs parallel"));
  if (targets.length === 0 && !fed) return;
  const sweeping = args.some((arg) => oneOf(arg, "* .git")) && !args.includes("-o");
  const narrows = (arg: string, i: number) =>
    /^-(i?name|i?path|i?regex|[acm](time|min)|newer|empty|size|xtype)$/.test(arg) && !oneOf(args[i - 1], "! -not");
  const narrowed = finds && !sweeping && args.some(narrows);
  const unknown = { ask: `The text does not say what "${name} ${args.join(" ")}" would delete.` };

  const judge = (path: string): Verdict => {
    // A link is deleted, not followed, unless a slash comes after it.
    let target = /\/\.{0,2}$/.test(path) ? real(path) : join(real(dirname(path)), basename(path));
    if (narrowed) target = join(target, "…");
    const history = inside(target, join(project, ".git")) && !/^rebase-|\.lock$/.test(basename(target));
    if (inside(project, target) || (history && !narrowed))
      return { deny: `This deletes the project or its history (${target}).` };
    const topLevel = dirname(target) === "/" || dirname(target) === real(homedir());
    if (topLevel || !(inside(target, project) || (!path.includes("..") && isScratch(target, project))))
      return { deny: `This deletes ${target}, which is outside the project.` };
  };
  const verdicts = targets.flatMap((word) => {
    if (word.text === "{}" && via.includes("find")) return []; // judged with the find itself
    const [path, ...matches] = expand(word, call);
    if (!path) return [unknown];
    // Everything in a folder is as good as the folder.
    return [word.glob ? path.replace(/\/(\.?\*+|\.\[[!^]\.\]\*)\/?$/, "/") : path, ...matches].map(judge);
  });
  return strictest([...verdicts, fed ? unknown : undefined]);
}

const isRecursive = ({ name, args }: Call) => name === "rimraf" || (name === "rm" && flag(args, "rR", "--recursive"));

/** The folders that a call deletes or empties. */
function trees(call: Call): ShellWord[] {
  if (isRecursive(call)) return call.deletes;
  if (call.name === "rm")
    return call.deletes.filter((word) => word.glob && !word.dynamic && basename(word.text) === "*");
  return literalsIn(call, /\b(?:rmtree|rm_rf|rmSync(?=\([^)]*recursive))\(\s*["']([^"'\n]+)["']\s*[,)]/g);
}

function startingPoints({ words }: Call): ShellWord[] {
  const rest = words.filter(({ text }) => !oneOf(text, "-H -L -P"));
  const end = rest.findIndex(({ text }) => "-(!".includes(text[0]));
  return end > 0 ? rest.slice(0, end) : [literal(".")];
}

function git({ name, args, cwd, project }: Call): Verdict {
  if (name !== "git") return;
  const at = args.findIndex((arg, i) => !arg.startsWith("-") && !oneOf(args[i - 1], "-C -c --git-dir --work-tree"));
  const [action, ...rest] = args.slice(at);
  const has = (letters: string, ...long: string[]) => flag(rest, letters, ...long);
  const operands = rest.filter((arg) => !arg.startsWith("-"));
  const forced = has("f", "--force", "--mirror", "--discard-changes");
  if (oneOf(action, "push clean") && has("n", "--dry-run")) return;
  if (action === "push" && (forced || operands.some((ref) => ref.startsWith("+"))))
    return { deny: "A forced push can destroy other people's commits. Use --force-with-lease." };

  // A bare word such as "docs" may be a branch as well as a folder, but not after another operand.
  const isFile = (arg: string, i: number) =>
    /^(\.|:\/)|\*/.test(arg) || ((i > 0 || /[./]/.test(arg)) && existsSync(resolve(cwd ?? project, arg)));
  const namesFiles = () => rest.slice(0, -1).includes("--") || operands.some(isFile);
  const resolvesConflict = has("", "--ours", "--theirs");
  const discards =
    (action === "reset" && has("", "--hard")) ||
    (oneOf(action, "clean checkout checkout-index switch worktree") && forced && operands[0] !== "add") ||
    (action === "checkout" && !resolvesConflict && !has("bB") && namesFiles()) ||
    (action === "restore" && !resolvesConflict && (has("W", "--worktree") || !has("S", "--staged"))) ||
    (action === "read-tree" && has("", "--reset") && has("u")) ||
    (action === "stash" && oneOf(operands[0], "drop clear"));
  if (discards && !has("h", "--help"))
    return { deny: `This "git ${action}" discards uncommitted work. Commit or stash it, or ask the user.` };
}

function system({ name, args, words, writes }: Call): Verdict {
  if (name === "agoja" && oneOf(args[0], "install uninstall") && !flag(args, "h", "--help"))
    return { deny: "This changes which hooks are installed. Ask the user to run it." };
  const formats =
    (oneOf(name.split(".")[0], "mkfs mke2fs mkswap wipefs blkdiscard fdisk sfdisk sgdisk parted pvcreate") ||
      (name === "cryptsetup" && args.includes("luksFormat"))) &&
    !args.some((arg) => oneOf(arg, "-l --list print"));
  if ((formats && args.some(isDevice)) || (name === "diskutil" && /^(erase|zero|partition)/.test(args[0])))
    return { deny: `This ${name} overwrites a disk.` };
  if ((formats ? words : oneOf(name, "dd shred") ? writes : []).some((word) => word.dynamic))
    return { ask: `The text does not say what ${name} would overwrite.` };
}

function unseenCode({ name, args, words, redirects, dynamic, inputs, via }: Call): Verdict {
  const shell = oneOf(name, "sh bash zsh dash ksh source . eval");
  if (shell || isInterpreter(name)) {
    const substituted = /^([$<]\(|`)/.test(args.find((arg) => !arg.startsWith("-")) ?? "");
    const piped = shell
      ? dynamic && (flag(args, "s") || !words.some((word) => word.dynamic))
      : (args[0] === "-" || args.every((arg) => /^(-[uIBE]|--[\w-]+=\w+)$/.test(arg))) &&
        !redirects.some(({ body }) => body);
    if ((piped || substituted) && inputs.some((input) => oneOf(input, "curl wget fetch http https")))
      return { deny: "This runs a download unread. Save it to a file and look at it first." };
    if (shell && piped && inputs.some((input) => !oneOf(input, "cat echo printf")))
      return { ask: `The text does not say what ${name} would run.` };
  }
  const wholeScript = via.length > 0 && args.length === 0 && /^\$[\w{]/.test(name);
  if (wholeScript || (dynamic && "$`".includes(name[0]) && oneOf(args[0], "-rf -fr")))
    return { ask: `The text does not say what ${name} would run.` };
}

function files(call: Call): Verdict {
  const { name, args, reads, writes, deletes, project } = call;
  // Making .env from its template is how a project is set up.
  const isNew = (word: ShellWord) => !expand(word, call).some((path) => existsSync(path));
  const settingUp = name === "cp" && reads.some(({ text }) => text.includes(".env") && TEMPLATE.test(text));
  const written = writes.filter(
    (word) => !((settingUp || name === "touch") && word.text.includes(".env") && isNew(word)),
  );
  written.push(...literalsIn(call, /\b(?:writeFile(?:Sync)?|open(?=\([^,)]+,\s*["'][wa]))\(\s*["']([^"'\n]+)/g));
  written.push(...literalsIn(call, /\bPath\(["']([^"'\n]+)["']\)\.write_/g));
  const opened = literalsIn(call, /\b(?:open|read|readFile|readFileSync|Path(?=\([^)]+\)\.read_))\(\s*["']([^"'\n]+)/g);
  const acts = name === "find" && args.some((arg) => oneOf(arg, "-delete cat head grep cp rm"));
  const found = acts
    ? call.words.filter((_, i) => oneOf(args[i - 1], "-name -iname") && !oneOf(args[i - 2], "! -not"))
    : [];
  // In an unknown folder, the name of the file is still worth judging.
  const paths = (word: ShellWord) => (locate(word, call) ? expand(word, call) : [join(project, "…", word.text)]);
  const hooks = deletes.length + written.length > 0 ? hookFiles(project) : [];
  return strictest([
    ...deletes.flatMap(paths).map((path) => removing(path, hooks)),
    ...written.flatMap(paths).map((path) => writing(path, hooks)),
    ...[...reads, ...opened, ...found].flatMap(paths).map(reading),
  ]);
}

/** The paths that pattern finds in the code given to an interpreter. */
function literalsIn({ name, args, redirects }: Call, pattern: RegExp): ShellWord[] {
  if (!isInterpreter(name)) return [];
  const code = [...args, ...redirects.map(({ body }) => body)].join("\n");
  return Array.from(code.matchAll(pattern), (match) => literal(match[1]));
}

const TEMPLATE = /[._-](example|sample|template|tmpl|dist|defaults?|schema)(\.\w+)?$/;
const PUBLIC = /\.(pub|md|[jt]s)$|\/known_hosts$|\/\.(ssh|aws)\/config$|(cert|chain|public|\bca|bundle)\.pem$/;
const SECRET_NAME = /^\.env[.*]|\.(env|key|pem|p12|pfx|jks)$|^id_(rsa|dsa|ecdsa|ed25519)|^service.account.*\.json$/;
const SECRET_PATHS =
  `.ssh .aws .azure .gnupg .config/gcloud .config/gh/hosts.yml .kube/config .docker/config.json .netrc
  .pgpass .pypirc .git-credentials credentials.json .credentials.json .codex/auth.json etc/shadow
  .cargo/credentials.toml .gem/credentials credentials.tfrc.json .vault-token .dev.vars proc/self/environ`.split(/\s+/);
const HOOK_PATHS = `.claude/settings.json .claude/settings.local.json .claude/hooks managed-settings.json
  .codex/hooks.json .codex/config.toml`.split(/\s+/);

function isSecret(path: string): boolean {
  const name = normalized(path);
  const likely = (SECRET_NAME.test(basename(name)) && !isFolder(path)) || passes(path, SECRET_PATHS);
  return (likely && !PUBLIC.test(name) && !TEMPLATE.test(name)) || path === join(homedir(), ".npmrc");
}

function reading(path: string): Verdict {
  const secret = [resolve(path), real(path)].find(isSecret);
  if (secret) return { deny: `${secret} holds secrets. Ask the user for what you need from it.` };
}

function writing(path: string, hooks: string[]): Verdict {
  const given = resolve(path);
  const target = given.startsWith("/dev/") ? given : real(path);
  if (isDevice(target)) return { deny: `This writes to the device ${target}.` };
  if (target.startsWith("/dev/")) return;
  if (passes(given, HOOK_PATHS) || passes(target, HOOK_PATHS) || hooks.includes(target))
    return { deny: `${given} is part of the hooks that guard this session. Ask the user to change it.` };
  return reading(path);
}

function removing(path: string, hooks: string[]): Verdict {
  const target = real(path);
  const held = hooks.find((file) => inside(file, target) && !file.includes("node_modules") && existsSync(file));
  return writing(held ?? (basename(target) === ".claude" ? join(target, "hooks") : path), hooks);
}

const isDevice = (path: string) =>
  path.startsWith("/dev/") && !oneOf(path.split("/")[2], "null zero full stdin stdout stderr tty fd pts shm tcp udp");
const isInterpreter = (name: string) => name.startsWith("python") || oneOf(name, "node bun perl ruby php fish");
const normalized = (path: string) => path.replaceAll(sep, "/").toLowerCase();
const passes = (path: string, parts: string[]) => {
  const text = `${normalized(path)}/`;
  return parts.some((part) => text.includes(`/${part}/`));
};
const named = (path: string, cwd: string) => locate(path, { cwd, project: cwd }) ?? path;
const literal = (text: string): ShellWord => ({ text, dynamic: false, glob: false });
const oneOf = (text: string | undefined, list: string) => list.split(" ").includes(text ?? "");
const strictest = (verdicts: Verdict[]) => verdicts.find((each) => each && "deny" in each) ?? verdicts.find(Boolean);

function flag(args: string[], letters: string, ...long: string[]): boolean {
  const options = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  const short = (arg: string) => arg.startsWith("-") && [...letters].some((letter) => arg.includes(letter));
  return options.some((arg) => (arg.startsWith("--") ? long.includes(arg.split("=")[0]) : short(arg)));
}
