package bundle

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/evanw/esbuild/pkg/api"
)

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func (b *builder) load(args api.OnLoadArgs) (api.OnLoadResult, error) {
	text, loader := "", api.LoaderJS
	switch names, loaded := b.Loaded[args.Path]; {
	case args.Namespace == hostSpace:
		text = linkedModule("export", args.Path, b.Exports[args.Path])
	case args.Namespace == nodeSpace:
		text = "module.exports = __agoja.builtin(" + quote(args.Path) + ")"
	case args.Namespace == embeddedSpace:
		data, err := readEmbedded(args.Path)
		if err != nil {
			return refuseFile(err), nil
		}
		text, loader = string(data), loaderFor(args.Path)
	case b.Packages != nil && b.Packages.has(args.Path):
		text = b.Packages.standIn(args.Path)
	case loaded:
		text = linkedModule("loaded", args.Path, names)
	default:
		return b.loadFile(args), nil
	}
	return api.OnLoadResult{Contents: &text, Loader: loader}, nil
}

func refuseFile(err error) api.OnLoadResult { return api.OnLoadResult{Errors: refuse(err).Errors} }

// linkedModule fetches each export by a call of its own, so that esbuild drops the unused ones.
func linkedModule(method, module string, names []string) string {
	var text strings.Builder
	for i, name := range names {
		fmt.Fprintf(&text, "const $%d = /* @__PURE__ */ __agoja.%s(%s, %s); export { $%[1]d as %[4]s };\n", i, method, quote(module), quote(name))
	}
	return text.String() + "export {}"
}

func loaderFor(path string) api.Loader {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".ts", ".mts", ".cts":
		return api.LoaderTS
	case ".js", ".mjs", ".cjs":
		return api.LoaderJS
	case ".tsx":
		return api.LoaderTSX
	case ".jsx":
		return api.LoaderJSX
	case ".json":
		return api.LoaderJSON
	case ".txt", ".md":
		return api.LoaderText
	}
	return api.LoaderNone
}

func (b *builder) loadFile(args api.OnLoadArgs) api.OnLoadResult {
	path, loader := args.Path, loaderFor(args.Path)
	switch {
	case args.With["type"] == "text":
		loader = api.LoaderText
	case args.With["type"] == "json":
		loader = api.LoaderJSON
	case loader == api.LoaderNone && (path == b.file && filepath.Ext(path) != ".node" || filepath.Ext(path) == ""):
		loader = api.LoaderTS // an executable with a shebang line
	case loader == api.LoaderNone:
		return refuseFile(fmt.Errorf(`cannot import %s: it is not JavaScript, TypeScript or JSON; for its text, add: with { type: "text" }`, path))
	}
	b.survey.manifest(filepath.Dir(path))
	data, err := b.survey.read(path)
	if err != nil {
		return refuseFile(err)
	}
	text := strings.TrimPrefix(string(data), "\ufeff")
	if loader == api.LoaderText { // as in a template literal; a guard's list must not depend on git's autocrlf
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	b.mu.Lock()
	b.inputs[path] = true
	b.runsItself = b.runsItself || path == b.file && findStatement(mainTest(), text) != nil
	b.mu.Unlock()
	if loader != api.LoaderText && tooDeep(text) {
		return refuseFile(fmt.Errorf("cannot load %s: its brackets are nested more than %d deep", path, maxNesting))
	}
	if loader != api.LoaderJSON && loader != api.LoaderText {
		text = b.adapt(path, text, loader)
	}
	return api.OnLoadResult{Contents: &text, Loader: loader}
}

// maxNesting keeps the parsers, which recurse, from overflowing Go's stack. That could not be caught.
const maxNesting = 10_000

func tooDeep(text string) bool {
	depth := 0
	for i := 0; i < len(text) && depth <= maxNesting; i++ {
		switch text[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth = max(0, depth-1)
		}
	}
	return depth > maxNesting
}

// mainTest matches the ways in which a Node script asks whether it is the one being run.
var mainTest = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^if ?\((import\.meta\.main\)|require\.main ==|module ===? require\.main|!module\.parent|` +
		`.*process\.argv\[1\].* ===? .*import\.meta|.*import\.meta.* ===? .*process\.argv\[1\])`)
})

var importStatement = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[ \t]*import(\s*["'{*]|\s+[\w$]+\s*(,\s*[{*]|from\s*["']))`)
})

// findStatement locates the first match and its groups, unless that seems to be inside a template literal.
func findStatement(pattern *regexp.Regexp, text string) []int {
	match := pattern.FindStringSubmatchIndex(text)
	if match == nil || strings.Count(text[:match[0]], "`")%2 == 1 {
		return nil
	}
	return match
}

func isCommonJS(path, text string) bool {
	return strings.HasSuffix(path, ".cjs") || strings.Contains(text, "module.exports") || strings.Contains(text, "\nexports.")
}

// adapt prepares a source file for esbuild. Every line keeps its number.
func (b *builder) adapt(path, text string, loader api.Loader) string {
	text = shakeZod(defuseGlobs(text, loader))
	if path == b.file && loader == api.LoaderJS {
		text = wrapClaudeWorkflow(text)
	}
	// Under "type": "commonjs" esbuild wraps a file that only imports as CommonJS,
	// which is invalid code if one of its imports has top-level await.
	if !InPackage(path) && !isCommonJS(path, text) && findStatement(importStatement(), text) != nil {
		text += "\nexport {}"
	}
	if b.shared[path] {
		text += fmt.Sprintf("\nimport * as __agojaSelf from %s; __agoja.share(%[1]s, __agojaSelf)", quote(path))
	}
	// A file's own source map would hide where it is, which __dirname is found from. The last such comment wins.
	if strings.Contains(text, "sourceMappingURL=") {
		text += "\n//# sourceMappingURL=none:"
	}
	return text
}

var zodImport = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^import ?(\{ ?z ?\}) ?from ["']zod(/v4|/mini)?["']`)
})

// shakeZod respells zod's usual import so that esbuild can drop what is unused,
// which is four fifths of it.
func shakeZod(text string) string {
	if !strings.Contains(text, `"zod`) && !strings.Contains(text, `'zod`) {
		return text
	}
	match := findStatement(zodImport(), text)
	if match == nil {
		return text
	}
	return text[:match[2]] + "* as z " + text[match[3]:]
}

// Each starts with a literal, so that large packages are searched quickly.
var possibleGlobs = sync.OnceValue(func() []*regexp.Regexp {
	const argument = "\\s*\\(\\s*(/[*/]|`\\.[^`]*\\$\\{|[\"'`]\\.[^\"'`\n]*[\"'`]\\s*\\+)"
	return []*regexp.Regexp{regexp.MustCompile("import" + argument), regexp.MustCompile("require" + argument)}
})

// defuseGlobs keeps esbuild from bundling every file that import("./" + name) could match.
// It has no switch for that, but reports each such place when its folder is missing.
func defuseGlobs(text string, loader api.Loader) string {
	if !slices.ContainsFunc(possibleGlobs(), func(pattern *regexp.Regexp) bool { return pattern.MatchString(text) }) {
		return text
	}
	nowhere := strings.Repeat("/agoja-nowhere", 64) // deep, because a pattern may begin with ../
	trial := api.Build(api.BuildOptions{
		Stdin: &api.StdinOptions{Contents: text, Loader: loader, ResolveDir: nowhere}, Bundle: true, Format: api.FormatESModule,
	})
	lines := strings.SplitAfter(text, "\n")
	for _, fault := range slices.Backward(trial.Errors) {
		at := fault.Location
		isGlob := strings.HasPrefix(fault.Text, "Could not resolve import(") || strings.HasPrefix(fault.Text, "Could not resolve require(")
		if isGlob && at.Line <= len(lines) && strings.HasPrefix(lines[at.Line-1], at.LineText) {
			lines[at.Line-1] = lines[at.Line-1][:at.Column] + "String()+" + lines[at.Line-1][at.Column:]
		}
	}
	if defused := strings.Join(lines, ""); defused != text {
		return defuseGlobs(defused, loader) // a pattern is reported only where it first occurs
	}
	return text
}
