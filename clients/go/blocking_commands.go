package cistern

import (
	"bytes"
	"strconv"
	"time"
)

const forEver = 365 * 24 * time.Hour

// blockingTime is 0 for a command that does not wait in Redis, or that is malformed.
func blockingTime(words [][]byte) time.Duration {
	if len(words) < 2 {
		return 0
	}
	switch string(bytes.ToUpper(words[0])) {
	case "BLPOP", "BRPOP", "BRPOPLPUSH", "BLMOVE", "BZPOPMIN", "BZPOPMAX":
		return parseWait(words[len(words)-1], time.Second)
	case "BLMPOP", "BZMPOP":
		return parseWait(words[1], time.Second)
	case "XREAD":
		return blockOption(words, 1)
	case "TS.READ":
		return blockOption(words, 3)
	case "XREADGROUP":
		return blockOption(words, 4)
	}
	return 0
}

func blockOption(words [][]byte, first int) time.Duration {
	for i := first; i+1 < len(words) && !bytes.EqualFold(words[i], []byte("STREAMS")); i++ {
		if bytes.EqualFold(words[i], []byte("BLOCK")) {
			return parseWait(words[i+1], time.Millisecond)
		}
	}
	return 0
}

func parseWait(word []byte, unit time.Duration) time.Duration {
	count, err := strconv.ParseFloat(string(word), 64)
	if err != nil {
		return 0
	}
	if wait := count * float64(unit); wait >= 1 && wait < float64(forEver) {
		return time.Duration(wait)
	}
	return forEver
}
