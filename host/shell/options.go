package shell

import (
	"slices"
	"strings"
)

// options holds the value of each option that a program was given, under the name used ("u", "user").
type options map[string]string

// get returns the value of the first of the space-separated names that was given.
func (o options) get(names string) (string, bool) {
	for name := range strings.FieldsSeq(names) {
		if value, ok := o[name]; ok {
			return value, true
		}
	}
	return "", false
}

func (o options) has(names string) bool {
	_, ok := o.get(names)
	return ok
}

// readOptions splits args as getopt does, stopping at the first operand. valued lists the options that take a value;
// one that ends in "?" takes it only in the same word.
func readOptions(args []word, valued string) (options, []word) {
	given, takesValue := options{}, strings.Fields(valued)
	next := func() (value string) {
		if len(args) > 0 {
			value, args = args[0].text, args[1:]
		}
		return value
	}
	for len(args) > 0 && strings.HasPrefix(args[0].text, "-") {
		arg := next()
		if arg == "--" {
			break
		}
		if long, ok := strings.CutPrefix(arg, "--"); ok {
			name, value, attached := strings.Cut(long, "=")
			if !attached && slices.Contains(takesValue, name) {
				value = next()
			}
			given[name] = value
			continue
		}
		for rest := arg[1:]; rest != ""; {
			letter, value := rest[:1], ""
			rest = rest[1:]
			switch required := slices.Contains(takesValue, letter); {
			case required && rest == "":
				value = next()
			case required || slices.Contains(takesValue, letter+"?"):
				value, rest = rest, ""
			}
			given[letter] = value
		}
	}
	return given, args
}
