"""Writes cbor2.cbor and msgpack-python.msgpack here, with Python's cbor2 and msgpack."""
import datetime
import pathlib

import cbor2
import msgpack

here = pathlib.Path(__file__).parent
save = {
    "name": "Zoë",
    "id": 2**64 - 1,
    "debt": -(2**63),
    "hp": 0.1,
    "alive": True,
    "pet": None,
    "pos": {"x": 1.5, "y": -2.0},
    "slots": {7: "axe", 3: [300, 70000, -33]},
    "icon": b"\x00\xff",
    "at": datetime.datetime(2024, 2, 29, 12, 0, 1, 500000, datetime.timezone.utc),
}
(here / "cbor2.cbor").write_bytes(cbor2.dumps(save | {"more": [2**70, -(2**70), {5}, cbor2.CBORTag(999, "a")]}))
(here / "msgpack-python.msgpack").write_bytes(msgpack.packb(save | {"more": msgpack.ExtType(5, b"ab")}, datetime=True))
