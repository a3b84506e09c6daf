package node

import (
	"time"

	"github.com/dop251/goja"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"agoja/host/proc"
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
	zone, name := time.Local, proc.Getenv(rt.config.Env, "TZ")
	if !goja.IsUndefined(a.Argument(1)) {
		var err error
		name = a.Argument(1).String()
		if zone, err = time.LoadLocation(name); err != nil {
			rt.throw("RangeError", "ERR_INVALID_TIME_ZONE", "Invalid time zone specified: %s", name)
		}
	}
	abbreviation, offset := time.UnixMilli(a.Argument(0).ToInteger()).In(zone).Zone()
	return rt.object("name", name, "abbreviation", abbreviation, "offsetMs", offset*1000)
}
