package transcript

import (
	"fmt"
	"strconv"
	"time"
)

// ParseSince reads an age, such as 90m, 12h, 7d or 2w, or a date or time. One without a zone is in that of now.
func ParseSince(text string, now time.Time) (time.Time, error) {
	for _, layout := range []string{time.DateOnly, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04"} {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return at, nil
		}
	}
	if last := len(text) - 1; last > 0 {
		unit := map[byte]int64{'s': 1, 'm': 60, 'h': 3600, 'd': 24 * 3600, 'w': 7 * 24 * 3600}[text[last]]
		if count, err := strconv.ParseUint(text[:last], 10, 32); err == nil && unit != 0 {
			return time.Unix(now.Unix()-int64(count)*unit, 0), nil
		}
	}
	return time.Time{}, fmt.Errorf("%.60q is neither an age, such as 90m, 12h, 7d or 2w, nor a date, such as 2026-03-01", text)
}
