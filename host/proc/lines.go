package proc

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
)

// MaxLine is the longest line that ReadLines takes.
const MaxLine = 1 << 30

// ReadLines calls handle with each line of r that is not blank, without its line
// ending, until r ends or handle fails. handle may keep the line. A last line
// with no newline is passed on too.
func ReadLines(r io.Reader, handle func(line []byte) error) error {
	reader := bufio.NewReaderSize(r, 64<<10)
	var pieces [][]byte
	for size := 0; ; {
		piece, err := reader.ReadSlice('\n')
		if size += len(piece); size > MaxLine {
			return fmt.Errorf("a line of output is longer than %d MB", MaxLine>>20)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			pieces = append(pieces, bytes.Clone(piece))
			continue
		}
		line := bytes.TrimSpace(bytes.Join(append(pieces, piece), nil))
		pieces, size = nil, 0
		if len(line) > 0 {
			if err := handle(line); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// A Tail is a writer that keeps only the end of what it is given, for error messages.
type Tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	const size = 4 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p[max(0, len(p)-size):]...)
	t.kept = t.kept[max(0, len(t.kept)-size):]
	return len(p), nil
}

var colourCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;]*m") })

// String returns the last 20 lines at most, without colours.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := strings.Split(strings.TrimSpace(strings.ToValidUTF8(colourCode().ReplaceAllString(string(t.kept), ""), "")), "\n")
	return strings.Join(lines[max(0, len(lines)-20):], "\n")
}
