package jsjson

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/dop251/goja"
)

// This file decodes strings that jsontext has checked. Its own AppendUnquote checks
// them again, at a third of the speed, and loses half of a surrogate pair.

// A word is a short string without escapes, and its JS value once that has been needed.
type word struct {
	text  string
	value goja.Value
}

const longestWord = 40

func (p *parser) word(inner []byte) *word {
	if len(inner) > longestWord {
		return nil
	}
	slot := &p.words[maphash.Bytes(p.seed, inner)%uint64(len(p.words))]
	if slot.text != string(inner) {
		if !isPlain(inner) {
			return nil
		}
		*slot = word{text: string(inner)}
	}
	return slot
}

func isPlain(inner []byte) bool { return bytes.IndexByte(inner, '\\') < 0 && utf8.Valid(inner) }

func (p *parser) name(quoted []byte) string {
	if known := p.word(quoted[1 : len(quoted)-1]); known != nil {
		return known.text
	}
	return p.text(quoted).String()
}

func (p *parser) text(quoted []byte) goja.Value {
	text := quoted[1 : len(quoted)-1]
	if known := p.word(text); known != nil {
		if known.value == nil {
			known.value = p.vm.ToValue(known.text)
		}
		return known.value
	}
	whole := utf8.Valid(text)
	if whole && bytes.IndexByte(text, '\\') >= 0 {
		text, whole = unescape(text)
	} else if len(text) < p.sharedFrom {
		text = bytes.Clone(text)
	}
	if !whole {
		return inUTF16(quoted[1 : len(quoted)-1])
	}
	return p.vm.ToValue(unsafe.String(unsafe.SliceData(text), len(text)))
}

var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unescape gives up at half of a surrogate pair.
func unescape(in []byte) (out []byte, whole bool) {
	const ones = 0x0101010101010101
	out = make([]byte, len(in))
	from, to := 0, 0
	for from < len(in) {
		if from+8 <= len(in) { // copy eight bytes, and count those before the first backslash
			chunk := binary.LittleEndian.Uint64(in[from:])
			binary.LittleEndian.PutUint64(out[to:], chunk)
			chunk ^= ones * '\\'
			found := (chunk - ones) &^ chunk & (ones * 0x80)
			if found == 0 {
				from, to = from+8, to+8
				continue
			}
			plain := bits.TrailingZeros64(found) / 8
			from, to = from+plain, to+plain
		} else if in[from] != '\\' {
			out[to] = in[from]
			from, to = from+1, to+1
			continue
		}
		if letter := in[from+1]; letter != 'u' {
			out[to] = escapes[letter]
			from, to = from+2, to+1
			continue
		}
		r := codeUnit(in[from:])
		if from += len(`\u0000`); utf16.IsSurrogate(r) {
			if !bytes.HasPrefix(in[from:], []byte(`\u`)) {
				return nil, false
			} else if r = utf16.DecodeRune(r, codeUnit(in[from:])); r == utf8.RuneError {
				return nil, false
			}
			from += len(`\u0000`)
		}
		to += utf8.EncodeRune(out[to:], r)
	}
	return out[:to], true
}

func codeUnit(escape []byte) rune {
	unit, _ := strconv.ParseUint(string(escape[2:6]), 16, 16)
	return rune(unit)
}

// inUTF16 decodes what UTF-8 cannot hold. A byte that is not UTF-8 becomes U+FFFD.
func inUTF16(in []byte) goja.Value {
	units := make([]uint16, 0, len(in))
	for len(in) > 0 {
		r, size := utf8.DecodeRune(in)
		switch {
		case r != '\\':
			units = utf16.AppendRune(units, r)
		case in[1] == 'u':
			units, size = append(units, uint16(codeUnit(in))), len(`\u0000`)
		default:
			units, size = append(units, uint16(escapes[in[1]])), 2
		}
		in = in[size:]
	}
	return goja.StringFromUTF16(units)
}
