package transcript

import (
	"cmp"
	"encoding/binary"
	"hash/fnv"
	"iter"
	"strings"

	"github.com/tidwall/gjson"
)

// A reply is what one API message used. It has only numbers, so that a million of them pack into little memory.
type reply struct {
	// id is a hash of the message's id.
	id     uint64
	fields [replyFields]uint64
}

// The fields of a reply.
const (
	unixSeconds = iota
	modelLabel
	branchLabel
	replyFlags
	inputTokens
	outputTokens
	cacheReadTokens
	cacheWriteTokens
	// hourCacheWriteTokens is the part of cacheWriteTokens that is kept for an hour.
	hourCacheWriteTokens
	webSearches
	replyFields
)

// The bits of replyFlags.
const (
	copiedReply = 1 << iota
	fastReply
	usOnlyReply
)

// absorb merges another record of the same message. An early line can hold a
// placeholder and a fork can hold zeros, so the final count is the greatest.
func (r *reply) absorb(other *reply) {
	for i := inputTokens; i < replyFields; i++ {
		r.fields[i] = max(r.fields[i], other.fields[i])
	}
	r.fields[replyFlags] |= other.fields[replyFlags] &^ copiedReply
}

// replies are the replies of one transcript, as varints.
type replies struct {
	// Labels are the names of models and branches.
	Labels []string
	// Chunks are small, so that a huge transcript never needs a huge buffer copied.
	Chunks [][]byte
}

const chunkBytes = 32 << 10

// all stops at a chunk that makes no sense, which only a tampered index has.
func (p *replies) all() iter.Seq[*reply] {
	return func(yield func(*reply) bool) {
		var r reply
		for _, chunk := range p.Chunks {
			for len(chunk) > 8 {
				r.id, chunk = binary.LittleEndian.Uint64(chunk), chunk[8:]
				for i := range r.fields {
					value, size := binary.Uvarint(chunk)
					r.fields[i], chunk = value, chunk[max(size, 0):]
				}
				if max(r.fields[modelLabel], r.fields[branchLabel]) >= uint64(len(p.Labels)) || !yield(&r) {
					return
				}
			}
		}
	}
}

// A replyPacker turns the assistant entries of a transcript into replies.
type replyPacker struct {
	into    *replies
	labels  map[string]uint64
	pending reply
	open    []byte
}

func (p *replyPacker) add(e *entry) {
	var id, model string
	var usage gjson.Result
	gjson.Parse(e.message).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "id":
			id = value.Str
		case "model":
			model = value.Str
		case "usage":
			usage = value
		}
		return id == "" || model == "" || !usage.Exists()
	})
	if !usage.IsObject() || model == "<synthetic>" { // the CLI's own words for an error
		return
	}
	r := replyOf(usage)
	r.id = hashID(cmp.Or(id, e.uuid, e.message))
	if r.id == p.pending.id {
		p.pending.absorb(&r)
		return
	}
	r.fields[unixSeconds] = uint64(max(0, e.time().Unix()))
	r.fields[modelLabel], r.fields[branchLabel] = p.label(model), p.label(e.branch)
	if e.isCopy() {
		r.fields[replyFlags] |= copiedReply
	}
	p.pack()
	p.pending = r
}

func replyOf(usage gjson.Result) reply {
	// A count past this is no count, and sums of those below it cannot overflow.
	const mostTokens = 1 << 40
	count := func(value gjson.Result) uint64 { return uint64(min(max(value.Num, 0), mostTokens)) }
	var r reply
	usage.ForEach(func(key, value gjson.Result) bool {
		switch {
		case key.Str == "input_tokens":
			r.fields[inputTokens] = count(value)
		case key.Str == "output_tokens":
			r.fields[outputTokens] = count(value)
		case key.Str == "cache_read_input_tokens":
			r.fields[cacheReadTokens] = count(value)
		case key.Str == "cache_creation_input_tokens":
			r.fields[cacheWriteTokens] = count(value)
		case key.Str == "cache_creation":
			r.fields[hourCacheWriteTokens] = count(value.Get("ephemeral_1h_input_tokens"))
		case key.Str == "server_tool_use":
			r.fields[webSearches] = count(value.Get("web_search_requests"))
		case key.Str == "speed" && value.Str == "fast":
			r.fields[replyFlags] |= fastReply
		case key.Str == "inference_geo" && value.Str == "us":
			r.fields[replyFlags] |= usOnlyReply
		}
		return true
	})
	return r
}

// hashID is the same in every process, since the index stores it.
func hashID(id string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(id))
	return hash.Sum64()
}

func (p *replyPacker) label(name string) uint64 {
	index, known := p.labels[name]
	if !known {
		if p.labels == nil {
			p.labels = map[string]uint64{}
		}
		name, index = strings.Clone(name), uint64(len(p.into.Labels))
		p.labels[name], p.into.Labels = index, append(p.into.Labels, name)
	}
	return index
}

func (p *replyPacker) pack() {
	if p.pending.id == 0 {
		return
	}
	p.open = binary.LittleEndian.AppendUint64(p.open, p.pending.id)
	for _, value := range p.pending.fields {
		p.open = binary.AppendUvarint(p.open, value)
	}
	if len(p.open) > chunkBytes-8-replyFields*binary.MaxVarintLen64 {
		p.into.Chunks, p.open = append(p.into.Chunks, p.open), make([]byte, 0, chunkBytes)
	}
}

func (p *replyPacker) flush() {
	if p.pack(); len(p.open) > 0 {
		p.into.Chunks = append(p.into.Chunks, p.open)
	}
}
