// agoja:format runs the project's own formatter on each file that the agent edits. It never installs one.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, extname, join, resolve } from "node:path";
import { $, on } from "agoja";
import { inside, projectOf, real } from "agoja/paths";

const WEB = "js jsx mjs cjs ts tsx mts cts json jsonc css";
const MARKUP = "scss less html vue md mdx yaml yml graphql";

/** A formatter applies under a file whose name matches `config` and whose text matches `holds`. The nearest wins. */
const FORMATTERS = [
  { types: WEB, config: /^biome\.jsonc?$/, run: "biome format --write --no-errors-on-unmatched" },
  { types: `${WEB} ${MARKUP}`, config: /^(\.prettierrc|prettier\.config\.)/, run: "prettier --write" },
  { types: `${WEB} ${MARKUP}`, config: /^package\.json$/, holds: /"prettier"\s*:/, run: "prettier --write" },
  { types: `${WEB} md`, config: /^deno\.jsonc?$/, run: "deno fmt" },
  { types: "go", config: /^go\.mod$/, run: "gofmt -w" },
  { types: "rs", config: /^Cargo\.toml$/, holds: /^edition\s*=\s*"(\d+)"/m, run: "rustfmt --edition" },
  { types: "py pyi", config: /^pyproject\.toml$/, holds: /^\[tool\.black\]/m, run: "black --quiet" },
  { types: "py pyi", config: /^pyproject\.toml$/, holds: /^\[tool\.ruff/m, run: "ruff format --force-exclude" },
  { types: "py pyi", config: /^\.?ruff\.toml$/, run: "ruff format --force-exclude" },
  { types: "c h cc cpp hpp m", config: /^\.clang-format$/, run: "clang-format -i" },
];

on("PostToolUse", "Edit|Write", async ({ tool_input, cwd, session_cwd = cwd }) => {
  const file = real(resolve(cwd, tool_input.file_path));
  const formatter = existsSync(file) && formatterOf(file, projectOf(session_cwd));
  if (!formatter) return;
  const { command, folder } = formatter;
  const before = readFileSync(file, "utf8");
  try {
    const { exitCode, stdout, stderr } = await $({ cwd: folder, timeoutMs: 30_000 })`${command} ${file}`.nothrow();
    if (exitCode === 127) return { systemMessage: `${file} was not formatted: install ${command[0]}.` };
    if (exitCode) return { context: `Formatting ${file} failed:\n${(stderr || stdout).slice(0, 2000)}` };
  } catch (error) {
    // A handler that throws would keep the edit's result from the model.
    return { systemMessage: `${file} was not formatted: ${error}` };
  }
  if (readFileSync(file, "utf8") !== before) return { context: `${file} was reformatted after this edit.` };
});

function formatterOf(file: string, project: string) {
  const candidates = FORMATTERS.filter(({ types }) => types.split(" ").includes(extname(file).slice(1)));
  const folders = foldersAbove(file).filter((folder) => inside(folder, project));
  for (const folder of folders) {
    const names = readdirSync(folder);
    for (const { config, holds, run } of candidates) {
      const name = names.find((entry) => config.test(entry));
      const match = name && (holds ? holds.exec(readFileSync(join(folder, name), "utf8")) : []);
      if (!match) continue;
      const [program, ...args] = run.split(" ");
      const local = folders
        .flatMap((each) => [join(each, "node_modules/.bin", program), join(each, ".venv/bin", program)])
        .find((path) => existsSync(path));
      return { folder, command: [local ?? program, ...args, ...match.slice(1)] };
    }
  }
}

function foldersAbove(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...foldersAbove(parent)];
}
