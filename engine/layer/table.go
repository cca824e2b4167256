package layer

// layers are tried in order: those with a signature first, and the guesses last.
var layers = []layer{
	{"aes", unwrapEncrypted, ""},
	{"hmac", unwrapAuthenticated, ""},
	{"gzip", unwrapGzip, ""},
	{"zstd", unwrapZstd, ""},
	{"zip", unwrapZip, ""},
	{"godot-compressed", unwrapGodotCompressed, ""},
	{"godot-encrypted", unwrapGodotEncrypted, ""},
	{LengthName, unwrapLength, ""},
	{"utf8-bytes", unwrapUTF8Bytes, "zlib"}, // before zlib, as which it would look corrupt
	{"zlib", unwrapZlib, ""},
	{"lz-string", unwrapLZString, ""},
	{"base64", unwrapBase64, ""},
	{"deflate", unwrapDeflate, ""}, // before header, as which a stored block's start would pass
	{"header", unwrapHeader, "zlib"},
	{"aes", unwrapEasySave, ""},
}
