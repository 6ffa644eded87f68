package cistern

import (
	"math"
	"strings"
	"time"

	pb "cistern.invalid/client/cisternv1"
	"google.golang.org/protobuf/types/known/durationpb"
)

// Never is the TTL of a key that does not expire.
const Never = time.Duration(math.MaxInt64)

// SetOptions holds at most one expiry and one condition. With no expiry, the cache's default applies.
type SetOptions struct {
	TTL       time.Duration
	KeepTTL   bool
	Persist   bool
	IfAbsent  bool
	IfPresent bool
	IfEqual   []byte // Nil for no such condition.
}

// Expiry applies to a write that creates the key, or with RefreshTTL to every write.
type Expiry struct {
	TTL        time.Duration
	Persist    bool
	RefreshTTL bool
}

// AddOptions can let a present member's score only rise, or only fall.
type AddOptions struct {
	Expiry
	IfGreater, IfLess bool
}

// RangeOptions has inclusive bounds, which are open if nil. A Limit of 0 means all.
type RangeOptions struct {
	MinScore, MaxScore *float64
	Reverse            bool
	Offset, Limit      int64
}

// ScoredMember is a member of a sorted set.
type ScoredMember struct {
	Member string
	Score  float64
}

// Rank counts from 0.
type Rank struct {
	Rank  int64
	Score float64
}

var escapeGlob = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`).Replace

// A message may be written after its caller has given up and reused the bytes. Nil stays nil.
func clone(bytes []byte) []byte { return append(bytes[:0:0], bytes...) }

func optional(span time.Duration) *durationpb.Duration {
	if span == 0 {
		return nil
	}
	return durationpb.New(span)
}

func toBytes(texts []string) (all [][]byte) {
	for _, text := range texts {
		all = append(all, []byte(text))
	}
	return all
}

func toEntries(values map[string][]byte) (entries []*pb.HashEntry) {
	for field, value := range values {
		entries = append(entries, &pb.HashEntry{Field: []byte(field), Value: clone(value)})
	}
	return entries
}

func toMembers(scores map[string]float64) (members []*pb.ScoredMember) {
	for member, score := range scores {
		members = append(members, &pb.ScoredMember{Member: []byte(member), Score: score})
	}
	return members
}

func ifFound[T any](value T, found bool) (none T, _ error) {
	if !found {
		return none, ErrNotFound
	}
	return value, nil
}

func notNil(bytes []byte) []byte {
	if bytes == nil {
		return []byte{}
	}
	return bytes
}

func valueOf(got interface {
	GetFound() bool
	GetValue() []byte
}) ([]byte, error) {
	return ifFound(notNil(got.GetValue()), got.GetFound())
}

func ttlOf(got *pb.GetTtlResponse) (time.Duration, error) {
	if got.GetTtl() == nil {
		return ifFound(Never, got.GetFound())
	}
	return got.Ttl.AsDuration(), nil
}

func rankOf(got *pb.SortedSetRankResponse) (Rank, error) {
	return ifFound(Rank{got.GetRank(), got.GetScore()}, got.GetFound())
}

func entriesOf(got *pb.HashGetResponse) map[string][]byte {
	values := map[string][]byte{}
	for _, entry := range got.GetEntries() {
		values[string(entry.Field)] = notNil(entry.Value)
	}
	return values
}

func membersOf(got *pb.SortedSetRangeResponse) (members []ScoredMember) {
	for _, each := range got.GetMembers() {
		members = append(members, ScoredMember{string(each.Member), each.Score})
	}
	return members
}

func native(value *pb.Value) any {
	switch kind := value.GetKind().(type) {
	case *pb.Value_Integer:
		return kind.Integer
	case *pb.Value_Bulk:
		return notNil(kind.Bulk)
	case *pb.Value_Status:
		return kind.Status
	case *pb.Value_Error:
		return errorOfRedis(kind.Error)
	case *pb.Value_Array:
		items := make([]any, len(kind.Array.Items))
		for i, item := range kind.Array.Items {
			items[i] = native(item)
		}
		return items
	}
	return nil
}
