"""A game that keeps its world in Google's LevelDB.

    leveldb_game.py play DIR    saves step after step until its input ends
    leveldb_game.py hold DIR    only keeps the database open until then
    leveldb_game.py load DIR    ends at once

Each prints the step at which it finds the database, and fails unless every key is as it was at that step.
play prints its last step too.
"""

import hashlib
import select
import sys

import plyvel

ROWS = 600
PAUSE_SECONDS = 0.005


def row_key(step: int) -> bytes:
    return b"row%04d" % (step * 7 % ROWS)


def row_value(step: int) -> bytes:
    return hashlib.shake_128(b"%d" % step).digest(1000)


def world_at(step: int) -> dict[bytes, bytes]:
    world = {row_key(past): row_value(past) for past in range(max(1, step - ROWS + 1), step + 1)}
    if step > 0:
        world[b"step"] = b"%d" % step
        world[b"last%d" % step] = b""
    return world


def save(db: plyvel.DB, step: int) -> None:
    with db.write_batch() as batch:
        batch.put(b"step", b"%d" % step)
        batch.put(row_key(step), row_value(step))
        batch.put(b"last%d" % step, b"")
        batch.delete(b"last%d" % (step - 1))


def load(db: plyvel.DB) -> int:
    world = dict(db.iterator(verify_checksums=True))
    step = int(world.get(b"step", b"0"))
    if world != world_at(step):
        sys.exit(f"the database says that it is at step {step}, and is not as it was then")
    return step


def main(action: str, folder: str) -> None:
    # The buffer is the smallest there is, so that logs rotate and compactions remove files all the time.
    db = plyvel.DB(folder, create_if_missing=action == "play", paranoid_checks=True, write_buffer_size=64 << 10)
    step = load(db)
    print(step, flush=True)
    if action == "hold":
        sys.stdin.read()
    if action == "play":
        while not select.select([sys.stdin], [], [], PAUSE_SECONDS)[0]:
            step += 1
            save(db, step)
        print(step, flush=True)
    db.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
