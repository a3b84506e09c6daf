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
type helperPatch struct{ helper, old, new string }

func helperPatches() []helperPatch {
	return []helperPatch{
		// After break or return(), esbuild's generators abandon a finally block at its first await.
		{"__asyncGenerator", `k === "return" ? k : "next"`, `k === "return" && v[1] ? k : "next"`},
		// CommonJS modules live in require.cache, where other bundles find them.
		{"__commonJS", `return mod || (0, cb[__getOwnPropNames(cb)[0]])((mod = { exports: {} }).exports, mod), mod.exports`, `return __agoja.commonJS(cb)`},
		// Most functions have their name already, and redefining it is slow.
		{"__name", `=> __defProp(target, "name"`, `=> target.name === value ? target : __defProp(target, "name"`},
	}
}

var computedImport = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`Promise\.resolve\(\)\.then\(\(\) => __toESM\d*\(__require\d*\(`)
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
		if !strings.Contains(helpers, patch.old) {
			return "", fmt.Errorf("internal error in agoja: esbuild's %s has changed; please report it", patch.helper)
		}
		helpers = strings.Replace(helpers, patch.old, patch.new, 1)
	}
	// esbuild lowers import(x) to a late require(x), which could not load top-level await.
	code = computedImport().ReplaceAllStringFunc(code, func(lowered string) string {
		return fmt.Sprintf("%-*s", len(lowered), "(__agoja.import((")
	})
	head := "function(__agoja, require) {"
	if !b.Require {
		head = "async " + head
	}
	if isModule, isFile := formats(result.Metafile)[b.file]; isModule || !isFile {
		head += `"use strict";`
	}
	return "(" + head + helpers + code + "})", nil
}
