"""Writes the two property lists in this folder. With the argument "edited" it checks two that come as hex instead."""
import datetime
import plistlib
import sys

shared = [5, 5]
save = {
    "gold": 5, "gems": 5, "name": "gold", "speed": 0.5, "on": True, "debt": -1, "huge": 2**64 - 1,
    "when": datetime.datetime(2024, 12, 31, 23, 59), "blob": b"\0\1", "a": shared, "b": shared, "empty": {},
    "title": "Zoë 🗡 <&>",
}
if sys.argv[1:] != ["edited"]:
    for name, kind in ("python.plist", plistlib.FMT_XML), ("python.bplist", plistlib.FMT_BINARY):
        with open(name, "wb") as file:
            plistlib.dump(save, file, fmt=kind, sort_keys=False)
    sys.exit()

save.update({
    "gold": 2**40, "name": "日本\r\n\"</string>", "speed": 2.0, "on": False, "when": datetime.datetime(1999, 1, 2),
    "blob": b"\xff" * 20, "a": [5, 7, 6], "empty": {"k": [1.5, "x"]}, "many": list(range(300)),
})
del save["debt"]
for line in sys.stdin:
    got = plistlib.loads(bytes.fromhex(line))
    assert repr(got) == repr(save), got
    print("same")
