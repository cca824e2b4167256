# Writes the fixtures beside it, with Python 3.11.
import collections, datetime, decimal, os, pickle, sys, types


def define(module, name, *bases, **members):
    """Makes a class that pickles under the name that it has in Ren'Py."""
    sys.modules.setdefault(module.split(".")[0], types.ModuleType(module))
    made = type(name, bases, dict(members, __module__=module))
    setattr(sys.modules.setdefault(module, types.ModuleType(module)), name, made)
    return made


List = define("renpy.revertable", "RevertableList", list)
Dict = define("renpy.revertable", "RevertableDict", dict)
Set = define("renpy.revertable", "RevertableSet", set, __reduce_ex__=object.__reduce_ex__,
             __reduce__=object.__reduce__, __getstate__=lambda self: (dict.fromkeys(self, True),))
Log = define("renpy.rollback", "RollbackLog")
Hero = define("store", "Hero")
Slotted = define("store", "Slotted", __slots__=["a"], __getstate__=lambda self: (None, {"a": self.a}))
Bag = define("store", "Bag", list)


def write(name, value, protocol):
    with open(os.path.join(os.path.dirname(__file__), name), "wb") as file:
        pickle.dump(value, file, protocol)


hero, slotted, bag = Hero(), Slotted(), Bag([1])
hero.name, hero.self, slotted.a, bag.owner = "Zoë 😀\n\\u", hero, 1, "me"
kinds = {
    "numbers": [0, 255, 65535, -1, 2**31, -2**70, 0.1, float("inf")], "flags": (True, False, None),
    "bytes": [b"", b"\0\xff", bytearray(b"a")], "sets": [{10, 9, "b", "a"}, frozenset([1])], "keys": {(1, "a"): 1, 2: 3},
    "hero": hero, "again": hero, "byHero": {hero: 1}, "slotted": slotted, "bag": bag, "class": Hero,
    "ordered": collections.OrderedDict(a=1), "default": collections.defaultdict(list, a=[]), "queue": collections.deque([1]),
    "dates": [datetime.date(2024, 2, 29), datetime.datetime(2024, 2, 29, 1, 2, 3, 4)], "price": decimal.Decimal("1.5"),
}
for protocol in range(6):
    write(f"kinds-{protocol}.pickle", kinds, protocol)

log, deep = Log(), List([1])
log.first = deep
store = {"store.gold": 5, "store.bag": Dict(box=Dict(inner=deep)), "store.seen": Set("ba"), "store.mod.on": True}
write("renpy.pickle", (store, log), 2)
