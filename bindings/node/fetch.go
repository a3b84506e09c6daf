package node

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"agoja/host/flow"
	"agoja/host/loop"
)

// fetch sends the Outgoing of js/native.d.cts and promises an Incoming.
func (rt *Runtime) fetch(a args) any {
	given := a.Argument(0)
	method, redirect := field(given, "method").String(), field(given, "redirect").String()
	if method != http.MethodGet && method != http.MethodHead && method != http.MethodOptions {
		rt.unrecordable("fetch with the method " + method)
	} else {
		// A read needs no record, but a context that refuses every effect refuses this too.
		rt.check(flow.Unrecordable(flow.Unrecorded(rt.l.Context()), "fetch"))
	}
	body, _ := rt.Bytes(field(given, "body"))
	// As in Node, a request ends with its signal and not with the handler that sent it.
	ctx, cancel := context.WithCancel(context.WithoutCancel(rt.l.Context()))
	request, err := http.NewRequestWithContext(ctx, method, field(given, "url").String(), bytes.NewReader(bytes.Clone(body)))
	if err != nil {
		cancel()
		rt.l.Throw(err)
	}
	request.Header.Set("Accept", "*/*")
	request.Header.Set("User-Agent", "agoja")
	rt.vm.ForOf(field(given, "headers"), func(header goja.Value) bool {
		request.Header.Set(field(header, "0").String(), field(header, "1").String())
		return true
	})
	// net/http unpacks a response only if it has named the encodings itself.
	request.Header.Del("Accept-Encoding")
	client := &http.Client{}
	switch redirect {
	case "manual":
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	case "error":
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return errors.New("unexpected redirect") }
	}
	response := loop.Async(rt.l, func(context.Context) (*http.Response, error) {
		response, err := client.Do(request)
		if err != nil {
			cancel()
		}
		return response, systemError(err, "connect", request.Host)
	}, func(response *http.Response) goja.Value {
		var headers []any
		for _, name := range slices.Sorted(maps.Keys(response.Header)) {
			for _, value := range response.Header[name] {
				headers = append(headers, []string{name, value})
			}
		}
		_, statusText, _ := strings.Cut(response.Status, " ")
		return rt.object("status", response.StatusCode, "statusText", statusText, "headers", headers,
			"url", response.Request.URL.String(), "redirected", response.Request.Response != nil, "body", rt.source(response.Body, cancel))
	})
	return rt.object("response", response, "cancel", func(args) any { cancel(); return nil })
}
