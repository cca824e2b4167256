package gvas_test

import (
	"slices"

	"savescope/engine/format/internal/formattest"
)

func structProperty(name, kind string, value ...any) []byte {
	return formattest.GVASProperty(name, "Struct", formattest.GVASBytes(kind, formattest.GVASNoGUID), value...)
}

func mapProperty(key, value string, count int, pairs ...any) []byte {
	return formattest.GVASProperty("v", "Map", formattest.GVASBytes(key+"Property", value+"Property"), 0, count,
		formattest.GVASBytes(pairs...))
}

func typeName(name string, params ...[]byte) []byte {
	return formattest.GVASBytes(name, len(params), slices.Concat(params...))
}

func structType(name string) []byte {
	return typeName("StructProperty", typeName(name, typeName("/Script/CoreUObject")))
}

// completeProperty has a tag of UE 5.4, whose flags are followed by what they announce.
func completeProperty(name string, kind, flags []byte, value ...any) []byte {
	body := formattest.GVASBytes(value...)
	return formattest.GVASBytes(name, kind, len(body), flags, body)
}
