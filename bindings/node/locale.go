package node

import (
	"cmp"
	"os"
	"strings"
	"time"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// localeCompare makes String.prototype.localeCompare. goja's own ignores the locale and options such as numeric.
func (rt *Runtime) localeCompare() function {
	type style struct {
		locale, sensitivity string
		numeric             bool
	}
	collators := map[style]*collate.Collator{}
	return func(a args) any {
		s := style{textOr(a.Argument(1), "en"), textOr(field(a.Argument(2), "sensitivity"), ""), field(a.Argument(2), "numeric").ToBoolean()}
		if collators[s] == nil {
			options := map[string][]collate.Option{
				"base": {collate.Loose}, "accent": {collate.IgnoreCase}, "case": {collate.IgnoreDiacritics},
			}[s.sensitivity]
			if s.numeric {
				options = append(options, collate.Numeric)
			}
			collators[s] = collate.New(language.Make(s.locale), options...)
		}
		return collators[s].CompareString(a.This.String(), a.Argument(0).String())
	}
}

// zoneAt describes a time zone, or the local one, at an instant.
func (rt *Runtime) zoneAt(a args) any {
	zone, name := time.Local, textOr(a.Argument(1), "")
	if name == "" {
		link, _ := os.Readlink("/etc/localtime") // the only place that names the system's zone
		_, system, _ := strings.Cut(link, "zoneinfo/")
		name = cmp.Or(os.Getenv("TZ"), strings.TrimPrefix(system, "Etc/"), "UTC")
	} else {
		var err error
		if zone, err = time.LoadLocation(name); err != nil {
			rt.throw("RangeError", "ERR_INVALID_TIME_ZONE", "Invalid time zone specified: %s", name)
		}
	}
	abbreviation, offset := time.UnixMilli(a.Argument(0).ToInteger()).In(zone).Zone()
	return rt.object("name", name, "abbreviation", abbreviation, "offsetMs", offset*1000)
}
