package jsjson

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/dop251/goja"
)

// FuzzAgreesWithGoja checks both directions against goja's own JSON, on the input that it gets right.
func FuzzAgreesWithGoja(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0,2.5e-7,1e400,null,true],"é":{"__proto__":{"x":1},"2":0,"1":0},"a":"\u00e9\n\"\\\/😀"}`,
		` [ [], {}, "" ] `, `9007199254740993`, ``, `{`, `[1,]`, `{"a"}`, `{1:2}`, `1 2`, `01`, "\"\t\"", `[}`, `nul`,
	} {
		f.Add(seed)
	}
	vm := goja.New()
	roundTrip, _ := goja.AssertFunction(must(vm.RunString(`(text) => JSON.stringify(JSON.parse(text))`)))
	f.Fuzz(func(t *testing.T, text string) {
		value, err := Parse(vm, []byte(text))
		if !utf8.ValidString(text) || strings.Contains(strings.ToLower(text), `\ud`) || len(text) > MaxDepth {
			return
		}
		if valid := json.Valid([]byte(text)); valid != (err == nil) {
			t.Fatalf("valid is %v, but the error is %v", valid, err)
		} else if !valid {
			return
		}
		if got, want := string(must(Stringify(vm, value))), must(roundTrip(nil, vm.ToValue(text))).String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestParseKeepsNothingOfItsInput(t *testing.T) {
	vm, text := goja.New(), `{"key":"a value that is long enough to be imported lazily"}`
	data := []byte(text)
	value := must(Parse(vm, data))
	clear(data)
	if got := string(must(Stringify(vm, value))); got != text {
		t.Error(got)
	}
}

func TestBrokenTextIsMendedOrKept(t *testing.T) {
	vm := goja.New()
	for text, want := range map[string]string{"\"a\xffb\"": "\"a\uFFFDb\"", `"\ud83d \ud83d\ude00\t"`: `"\ud83d 😀\t"`} {
		if got := string(must(Stringify(vm, must(Parse(vm, []byte(text)))))); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestStringifyGivesNilForUndefined(t *testing.T) {
	if text, err := Stringify(goja.New(), goja.Undefined()); text != nil || err != nil {
		t.Error(text, err)
	}
}

func must[T any](value T, err error) T {
	rethrow(err)
	return value
}
