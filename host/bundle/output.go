package bundle

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/evanw/esbuild/pkg/api"
)

func output(result api.BuildResult, extension string) string {
	for _, file := range result.OutputFiles {
		if strings.HasSuffix(file.Path, extension) {
			return string(file.Contents)
		}
	}
	return ""
}

// loadsComputedPaths reports whether the code may load files that esbuild could not see.
func loadsComputedPaths(result api.BuildResult) bool {
	code := output(result, ".js")
	return strings.Contains(code, "\nvar __require") || strings.Contains(code, "createRequire")
}

// A helperPatch changes one of the functions that esbuild puts ahead of the code.
// esbuild numbers a helper's variables when the script has others of the same name.
type helperPatch struct {
	helper string
	old    *regexp.Regexp
	new    string
}

// PollProperty, on the next method of one of agoja's async iterators, holds a method that returns
// the next value if it is there already, and otherwise undefined.
const PollProperty = "agojaPoll"

// polled wraps the iterator of a "for await". The loop reads each step at once, so one step and one
// promise serve for all values that are ready. In goja, making those costs as much as a short body.
const polled = `((source, poll = source?.next?.` + PollProperty + `, step = { value: void 0, done: false }, ready) => !poll ? source : {` +
	` next: () => (step.value = poll.call(source)) === void 0 ? source.next() : ready ??= Promise.resolve(step),` +
	` return: source.return?.bind(source) })`

var helperPatches = sync.OnceValue(func() []helperPatch {
	return []helperPatch{
		// After break or return(), esbuild's generators abandon a finally block at its first await.
		{"__asyncGenerator", regexp.MustCompile(`(k\d*) === "return" \? k\d* : "next", (v\d*)\[1\]`), `$1 === "return" && $2[1] ? $1 : "next", $2[1]`},
		{"__forAwait", regexp.MustCompile(`\? (it\d*\.call\(obj\d*\)) :`), `? ` + polled + `($1) :`},
		// CommonJS modules live in require.cache, where other bundles find them.
		{"__commonJS", regexp.MustCompile(`return mod\d* \|\| \(0, (cb\d*)\[.*\.exports;`), `return __agoja.commonJS($1);`},
		// Most functions have their name already, and redefining it is slow.
		{"__name", regexp.MustCompile(`\((target\d*), (value\d*)\) => (__defProp\d*\(target\d*, "name")`), `($1, $2) => $1.name === $2 ? $1 : $3`},
	}
})

var computedImport = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`Promise\.resolve\(\)\.then\(\(\) => __toESM\d*\(__require\d*\(`)
})

var wrappedModule = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`( = __(?:commonJS|esm)\d*\(\{\n  (?:async )?)("(?:[^"\\\n]|\\.)*")\(`)
})

// finishCode makes a function of esbuild's output, moving nothing that the source map describes.
func (b *builder) finishCode(result api.BuildResult) (string, error) {
	code := output(result, ".js")
	// The helpers end where the comment that names the first file begins.
	helpers, _, _ := strings.Cut(code, "\n// ")
	code = code[len(helpers):]
	for _, patch := range helperPatches() {
		if !strings.Contains(helpers, "\nvar "+patch.helper) {
			continue
		}
		if !patch.old.MatchString(helpers) {
			return "", fmt.Errorf("internal error in agoja: esbuild's %s has changed; please report it", patch.helper)
		}
		helpers = patch.old.ReplaceAllString(helpers, patch.new)
	}
	// esbuild lowers import(x) to a late require(x), which could not load top-level await.
	code = computedImport().ReplaceAllStringFunc(code, func(lowered string) string {
		return fmt.Sprintf("%-*s", len(lowered), "(__agoja.import((")
	})
	// A module's body is a method named by its path. Under a key that is not constant it has no name in stack traces.
	code = wrappedModule().ReplaceAllString(code, "$1[__agoja && $2](")
	head := "function(__agoja, require) {"
	if !b.Require {
		head = "async " + head
	}
	if isModule, isFile := formats(result.Metafile)[b.file]; isModule || !isFile {
		head += `"use strict";`
	}
	return "(" + head + helpers + code + "})", nil
}
