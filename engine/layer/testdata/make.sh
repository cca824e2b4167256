#!/bin/sh
# Wraps save.json with tools that share no code with ours. Needs python3 with lz4 and msgpack, zstd, lz4, openssl,
# love, godot3-server, and node with NODE_PATH at: npm install pako@1 lz-string@1.3.6 lz15@npm:lz-string@1.5.0
set -eu
cd "$(dirname "$0")"

python3 - <<'EOF'
import base64, gzip, hashlib, json, struct, subprocess, zipfile, zlib

items = [{"id": i, "name": "item %d" % (i * i % 97), "note": "é剣😀?>~" * (i % 3)} for i in range(90)]
save = json.dumps({"items": items}, ensure_ascii=False).encode()
once = zlib.compress(save)
twice = zlib.compress(once)
iv = bytes(range(100, 212, 7))

def openssl(mode, key, data):
    return subprocess.check_output(["openssl", "enc", mode, "-K", key.hex(), "-iv", iv.hex()], input=data)

def easy_save(password, data):
    return iv + openssl("-aes-128-cbc", hashlib.pbkdf2_hmac("sha1", password, iv, 100, 16), data)

godot4 = openssl("-aes-256-cfb", hashlib.md5(b"secret").hexdigest().encode(), save + bytes(-len(save) % 16))
for name, data in {
    "save.json": save,
    "python.zlib": once,
    "python.deflate": once[2:-4],
    "python.base64": base64.encodebytes(once),
    "python.plz1": struct.pack("<II4s", len(save), len(once), b"PlZ1") + once,
    "python.plz2": struct.pack("<II4s", len(save), len(once), b"PlZ2") + twice,
    "openssl.es3": easy_save(b"secret", save),
    "openssl-default-gzip.es3": easy_save(b"password", gzip.compress(save, mtime=0)),
    "openssl.godot4": b"GDEC" + hashlib.md5(save).digest() + struct.pack("<Q", len(save)) + iv + godot4,
}.items():
    open(name, "wb").write(data)

with zipfile.ZipFile("python.zip", "w") as z:
    z.comment = b"a comment"
    z.writestr(zipfile.ZipInfo("slot/"), b"", zipfile.ZIP_DEFLATED)
    z.writestr(zipfile.ZipInfo("slot/save.json"), save, zipfile.ZIP_DEFLATED)
    z.writestr(zipfile.ZipInfo("version"), b"seven")
with zipfile.ZipFile("python-bzip2.zip", "w") as z:
    z.writestr(zipfile.ZipInfo("save.json"), save, zipfile.ZIP_BZIP2)
EOF

zstd -qf save.json -o zstd.zst
zstd -q --no-check <save.json >zstd-unchecked.zst
lz4 -qf -B4 -BD -BX --content-size save.json lz4.lz4

# MessagePack-CSharp's and Unreal's layouts, as their source has them.
python3 - <<'EOF'
import lz4.block, msgpack, struct, zlib

save = open("save.json", "rb").read()
pieces = lambda data, size: [data[at:at + size] for at in range(0, len(data), size)]
block = lambda data: lz4.block.compress(data, store_size=False)

def unreal(lead, data):
    chunks = [(zlib.compress(plain), len(plain)) for plain in pieces(data, 2048)]
    sizes = [(sum(len(c) for c, _ in chunks), len(data))] + [(len(c), size) for c, size in chunks]
    return lead + b"".join(struct.pack("<qq", *s) for s in sizes) + b"".join(c for c, _ in chunks)

sizes = b"".join(msgpack.packb(len(p)) for p in pieces(save, 2048))
for name, data in {
    "python-block.msgpack": msgpack.packb(msgpack.ExtType(99, struct.pack(">Bi", 0xd2, len(save)) + block(save))),
    "python-array.msgpack": msgpack.packb([msgpack.ExtType(98, sizes)] + [block(p) for p in pieces(save, 2048)]),
    "python-ue4.chunks": unreal(struct.pack("<qq", 0x9e2a83c1, 2048), save),
    "python-ue5.chunks": b"SAVE" + unreal(struct.pack("<Qqb", 0x222222229e2a83c1, 2048, 3), save),
}.items():
    open(name, "wb").write(data)
EOF

mkdir game
echo 'function love.conf(t) t.window, t.modules.audio, t.modules.graphics = nil, false, false end' >game/conf.lua
echo 'io.write(love.data.compress("string", "lz4", io.read("*a"))) os.exit(0)' >game/main.lua
love game <save.json >love.lz4
rm -r game

node - <<'EOF'
const fs = require("fs"), save = fs.readFileSync("save.json", "utf8");
fs.writeFileSync("lz-string-1.3.rpgsave", require("lz-string").compressToBase64(save));
fs.writeFileSync("lz-string-1.5.rpgsave", require("lz15").compressToBase64(save));
fs.writeFileSync("pako.rmmzsave", require("pako").deflate(save, {to: "string", level: 1}));
EOF

cat >make.gd <<'EOF'
extends SceneTree
func _init():
	var f = File.new()
	f.open("save.json", File.READ)
	var save = f.get_buffer(f.get_len())
	f.close()
	for mode in 4:
		f.open_compressed("godot3-mode%d.gcpf" % mode, File.WRITE, mode)
		f.store_buffer(save)
		f.close()
	f.open_compressed("godot3-short.gcpf", File.WRITE)
	f.store_string("[1]")
	f.close()
	f.open_encrypted_with_pass("godot3.gdec", File.WRITE, "secret")
	f.store_buffer(save)
	f.close()
	f.open("godot3-level2.fastlz", File.WRITE)
	f.store_buffer((save + " ".repeat(60000).to_ascii() + save).compress(0))
	f.close()
	quit()
EOF
godot3-server -s make.gd
rm -rf make.gd logs
