package cistern

import "encoding/json"

// Codec turns values into bytes and back. Encode gives nil for "no such thing" if it cannot say
// that, and nothing is stored.
type Codec[T any] struct {
	Encode func(T) ([]byte, error)
	Decode func([]byte) (T, error)
}

// Bytes stores a value as it is, and does not store nil.
func Bytes() Codec[[]byte] {
	copied := func(value []byte) ([]byte, error) { return clone(value), nil }
	return Codec[[]byte]{copied, copied}
}

// JSON stores a nil pointer too, as null.
func JSON[T any]() Codec[T] {
	return Codec[T]{
		func(value T) ([]byte, error) { return json.Marshal(value) },
		func(stored []byte) (value T, err error) {
			err = json.Unmarshal(stored, &value)
			return value, err
		},
	}
}
