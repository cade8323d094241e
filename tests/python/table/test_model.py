"""Random changes, each by Wimble or by pylance. After each, both read what a plain model holds."""

import copy
import random
from dataclasses import dataclass, field

import pyarrow as pa
import pytest
from model_steps import observe, perform, race

WORDS = ["ash", "birch", "cedar", "a much longer name than twelve bytes", "", None]
FIXED = {
    "k": pa.int64(),
    "n": pa.int32(),
    "word": pa.string(),
    "tags": pa.list_(pa.string()),
    "point": pa.struct([("x", pa.float64()), ("y", pa.int64())]),
}
INDEXES = [
    ("k", "BTREE"),
    ("n", "BTREE"),
    ("n", "ZONEMAP"),
    ("word", "BITMAP"),
    ("tags", "LABEL_LIST"),
]
INDEXES += [("point.x", "BTREE"), ("point.x", "ZONEMAP"), ("point.y", "BITMAP")]


@dataclass
class State:
    """One version: the columns, and the rows by their unique `k`."""

    columns: dict = field(default_factory=lambda: dict(FIXED))
    rows: dict = field(default_factory=dict)
    created: dict = field(default_factory=dict)
    updated: dict = field(default_factory=dict)  # The first and last version that it may be.

    def extras(self):
        return [name for name in self.columns if name not in FIXED]


def inner(row, name):
    return row["point"] and row["point"][name]


class Model:
    def __init__(self, path, seed, pylance, options):
        self.path, self.pylance, self.options = str(path), pylance, options
        self.random = random.Random(seed)
        self.stable = options.get("enable_stable_row_ids", False)
        self.state, self.version, self.history = State(), 0, {}
        self.tagged, self.ids, self.order, self.log = set(), {}, [], []
        self.root, self.serial, self.renames = self.path, 0, {}
        self.points = [None] if options.get("data_storage_version") != "2.0" else []

    def choose_library(self, *what):
        self.library = self.random.choice(["wimble", "lance"] if self.pylance else ["wimble"])
        self.log.append(
            f"{self.version}: {self.library} {[a for a in what if type(a) in (str, int)]}"
        )

    def run(self, step, *arguments):
        self.choose_library(step, *arguments)
        self.version = self.ask(self.library, perform, step, arguments)

    def run_from(self, version, step, *arguments):
        """Returns whether it landed."""
        self.choose_library("from", version, step, *arguments)
        self.version, landed = self.ask(self.library, race, version, step, arguments)
        return landed

    def ask(self, library, function, *arguments):
        if library == "wimble":
            return function(library, self.path, *arguments)
        return self.pylance.call(function, library, self.path, *arguments)

    def fresh(self):
        self.serial += 1
        return self.serial

    def row(self, key, names):
        pick = self.random.choice
        values = {
            "k": key,
            "n": pick([None, *range(20)]),
            "word": pick(WORDS),
            "tags": pick([None, [], ["a"], ["b", "c"], ["c", "a"]]),
            "point": pick([*self.points, *({"x": x, "y": key % 5} for x in (None, 0.5, -2.0))]),
        }
        return {name: values.get(name, pick([None, 1, 7])) for name in names}

    def table(self, rows, names):
        return pa.Table.from_pylist(rows, pa.schema((n, self.state.columns[n]) for n in names))

    def condition(self):
        """SQL, and the same as a function that is true only where the SQL is."""
        n, low = self.random.randrange(20), self.random.randrange(self.serial + 1)
        word = self.random.choice(WORDS[:-1])
        return self.random.choice(
            [
                (f"k % 7 = {n % 7}", lambda r: r["k"] % 7 == n % 7),
                (f"k >= {low} AND k < {low + 25}", lambda r: low <= r["k"] < low + 25),
                (f"n = {n} OR n IS NULL", lambda r: r["n"] in (n, None)),
                (f"NOT (n >= {n % 5})", lambda r: r["n"] is not None and r["n"] < n % 5),
                (f"word = '{word}'", lambda r: r["word"] == word),
                (
                    f"word != '{word}' AND n > 15",
                    lambda r: r["word"] not in (word, None) and (r["n"] or 0) > 15,
                ),
                (
                    f"array_has_any(tags, ['b']) AND point.y = {n % 5}",
                    lambda r: "b" in (r["tags"] or ()) and inner(r, "y") == n % 5,
                ),
                (f"point.y IS NULL AND n < {n}", lambda r: not r["point"] and r["n"] in range(n)),
                (
                    f"NOT (point.x > 0 OR n < {n})",
                    lambda r: inner(r, "x") == -2 and r["n"] is not None and r["n"] >= n,
                ),
            ]
        )

    def add(self, rows):
        for row in rows:
            self.state.rows[row["k"]] = dict.fromkeys(self.state.columns) | row
            self.state.created[row["k"]] = self.version
        self.touch(row["k"] for row in rows)

    def touch(self, keys, certainly=True):
        for key in keys:
            first = self.version if certainly else self.state.updated[key][0]
            self.state.updated[key] = first, self.version

    def remove(self, test):
        self.state.rows = {k: row for k, row in self.state.rows.items() if not test(row)}

    def new_rows(self, names):
        return [self.row(self.fresh(), names) for _ in range(self.random.randint(1, 60))]

    def overwrite(self):
        self.state = State()
        rows = self.new_rows(FIXED)
        options = {**self.options, "mode": "overwrite", "max_rows_per_file": 25}
        self.run("write", self.table(rows, FIXED), options)
        self.add(rows)

    def append(self):
        names = [*FIXED, *(name for name in self.state.extras() if self.random.random() < 0.7)]
        self.random.shuffle(names)
        rows = self.new_rows(names)
        self.run("write", self.table(rows, names), {"mode": "append", "max_rows_per_file": 30})
        self.add(rows)

    def append_in_pieces(self):
        rows = self.new_rows(self.state.columns)
        self.run("append_in_pieces", self.table(rows, self.state.columns))
        self.add(rows)

    def delete(self):
        text, test = self.condition()
        self.run(*self.random.choice([("call", "delete"), ("delete_in_pieces",)]), text)
        self.remove(test)

    def update(self):
        text, test = self.condition()
        self.run("call", "update", {"n": "n + 1", "word": "'birch'"}, text)
        for row in filter(test, self.state.rows.values()):
            row.update(n=None if row["n"] is None else row["n"] + 1, word="birch")
            self.touch([row["k"]])
            self.moved.add(row["k"])

    def upsert(self):
        partial = self.random.random() < 0.4
        names = ["k", "n"] if partial else list(self.state.columns)
        keys = self.random.sample(sorted(self.state.rows), min(len(self.state.rows), 15))
        changed = [self.row(key, names) for key in keys]
        added = [] if partial and keys else self.new_rows(self.state.columns)
        names = list(self.state.columns) if added else names
        source = changed + added
        self.random.shuffle(source)
        deletes = not partial and self.random.random() < 0.3
        self.run("upsert", self.table(source, names), bool(added), deletes and "n = 3")
        if deletes:
            self.remove(lambda row: row["k"] not in keys and row["n"] == 3)
        # Rewriting a column in place may count as changing all the rows of its fragment.
        self.touch(self.state.rows if partial else (), certainly=False)
        for row in changed:
            self.state.rows[row["k"]].update(row)
        self.touch(keys)
        self.moved.update(keys)
        self.add(added)

    def update_in_place(self):
        keys = self.random.sample(sorted(self.state.rows), min(len(self.state.rows), 15))
        changed = [self.row(key, ["k", "n", "word"]) for key in keys]
        if changed:
            self.run("update_in_place", self.table(changed, ["k", "n", "word"]))
            self.touch(self.state.rows, certainly=False)
        for row in changed:
            self.state.rows[row["k"]].update(row)

    def race(self):
        """A change from an earlier version, to rows that it had, does the same now or nothing."""
        version = self.random.choice(sorted(self.history)[-4:])
        past, rows = self.history[version][0], self.state.rows
        if not past.rows:
            return
        keys = self.random.sample(sorted(past.rows), min(len(past.rows), 6))
        listed, live = f"k IN ({', '.join(map(str, keys))})", [key for key in keys if key in rows]
        kind = self.random.choice(["append", "delete", "update", "upsert", "compact", "index"])
        if kind == "append":
            added = self.new_rows(past.columns)
            data = pa.Table.from_pylist(added, pa.schema(past.columns))
            if self.run_from(version, "append_in_pieces", data):
                named = ({self.name_now(name): row[name] for name in row} for row in added)
                self.add([{name: row.get(name) for name in self.state.columns} for row in named])
        elif kind == "delete" and self.run_from(version, "call", "delete", listed):
            self.remove(lambda row: row["k"] in keys)
        elif kind == "update" and self.run_from(version, "call", "update", {"n": "n + 1"}, listed):
            for key in live:
                rows[key]["n"] = None if rows[key]["n"] is None else rows[key]["n"] + 1
            self.touch(live)
            self.moved.update(live)
        elif kind == "upsert":
            changed = {key: self.row(key, ["k", "word"]) for key in keys}
            source = self.table(list(changed.values()), ["k", "word"])
            if self.run_from(version, "upsert", source, False, None):
                for key in live:
                    rows[key].update(changed[key])
                self.touch(rows, certainly=False)
                self.touch(live)
                self.moved.update(live)
        elif kind == "compact":
            self.run_from(version, *self.compaction())
            self.note_compaction()
        elif kind == "index":
            self.run_from(version, "call", "create_scalar_index", *self.random.choice(INDEXES))

    def name_now(self, name):
        while name not in self.state.columns and name in self.renames:
            name = self.renames[name]
        return name

    def add_column(self):
        name, kind = f"c{self.fresh()}", self.random.randrange(3)
        values = {}
        if kind == 0:
            self.run("add_null_column", name)
        elif kind == 1:
            self.run("call", "add_columns", {name: "CAST(k % 100 AS int)"})
            values = {key: key % 100 for key in self.state.rows}
        else:
            values = {key: key % 9 for key in range(0, self.serial, 2)}
            right = {"k": list(values), name: pa.array(values.values(), pa.int32())}
            self.run("call", "merge", pa.table(right), "k")
        self.state.columns[name] = pa.int32()
        for key, row in self.state.rows.items():
            row[name] = values.get(key)
        self.touch(self.state.rows, certainly=False)

    def alter_column(self):
        if not self.state.extras():
            return self.add_column()
        name, kind = self.random.choice(self.state.extras()), self.random.randrange(3)
        if kind == 0:
            self.run("call", "alter_columns", {"path": name, "data_type": pa.int64()})
            self.state.columns[name] = pa.int64()
            return self.touch(self.state.rows, certainly=False)
        renamed = f"c{self.fresh()}" if kind == 1 else None
        self.renames[name] = renamed
        if renamed:
            self.run("call", "alter_columns", {"path": name, "name": renamed})
        else:
            self.run("call", "drop_columns", [name])

        def edit(values):
            edited = {renamed if key == name else key: value for key, value in values.items()}
            edited.pop(None, None)
            return edited

        self.state.columns = edit(self.state.columns)
        self.state.rows = {key: edit(row) for key, row in self.state.rows.items()}
        return None

    def compact(self):
        self.run(*self.compaction())
        self.note_compaction()

    def compaction(self):
        return self.random.choice(["compact", "compact_in_pieces"]), self.random.choice(
            [40, 100, 1000]
        )

    def note_compaction(self):
        if self.library == "lance":
            self.moved.update(self.state.rows)  # It puts the rewritten fragments last.

    def index(self):
        if self.state.rows:
            self.run("call", "create_scalar_index", *self.random.choice(INDEXES))

    def optimize_indices(self):
        self.run("optimize_indices")

    def restore(self):
        version = self.random.choice(sorted(self.history))
        self.run("restore", version)
        self.state, self.order = copy.deepcopy(self.history[version])

    def tag(self):
        self.run("tag", f"t{self.fresh()}")
        self.tagged.add(self.version)

    def configure(self):
        config = self.random.choice(
            [
                {"lance.deletions.inline_max_bytes": "64"},
                {"lance.row_ids.range_segments": "true"},
                {"lance.row_lineage.spill": "true", "lance.row_lineage.inline_max_bytes": "1"},
            ]
        )
        self.run(
            "call", "update_config", self.random.choice([config, config, dict.fromkeys(config)])
        )

    def branch(self):
        """All later steps are on the new branch."""
        version, name = self.version, f"b{self.fresh()}"
        self.run("abandon", name)
        self.path, self.version, self.history = f"{self.root}/tree/{name}", version, {}
        self.tagged = set()

    def clean_up(self):
        self.run("clean_up")
        kept = {*self.tagged, self.version}
        self.history = {number: past for number, past in self.history.items() if number in kept}

    def step(self, change):
        self.moved = set()
        change()
        try:
            self.check()
        except Exception as error:
            error.add_note("after:\n" + "\n".join(self.log))
            raise

    def check(self):
        rows = self.state.rows
        conditions = [self.condition() for _ in range(3)]
        positions = [self.random.randrange(len(rows)) for _ in range(5 if rows else 0)]
        keys = self.random.sample(sorted(self.ids), min(len(self.ids), 8))
        old_version = self.random.choice([*self.history, self.version])
        question = self.stable, [text for text, _ in conditions], positions
        question += [self.ids[key] for key in keys], old_version

        seen = self.ask("wimble", observe, *question)
        order = [row["k"] for row in seen["rows"]]
        assert sorted(order) == sorted(rows)
        assert seen["rows"] == [rows[key] for key in order]
        assert seen["schema"] == pa.schema(self.state.columns)
        assert seen["count"] == len(rows)
        assert seen["taken"] == [seen["rows"][position] for position in positions]
        stayed = set(self.order) & set(rows) - self.moved
        assert [k for k in order if k in stayed] == [k for k in self.order if k in stayed]
        matches = [sorted(k for k, row in rows.items() if test(row)) for _, test in conditions]
        assert seen["unindexed"] == matches
        assert seen["indexed"] == matches

        self.order = order
        self.history[self.version] = copy.deepcopy((self.state, order))
        past, past_order = self.history[old_version]
        assert seen["old"] == [past.rows[key] for key in past_order]
        if self.stable:
            self.check_lineage(seen["lineage"])
            assert seen["by_id"] == [key for key in keys if key in rows]
        if self.pylance:
            theirs = self.ask("lance", observe, *question)
            for aspect, ours in seen.items():
                assert theirs[aspect] == ours, f"pylance differs on {aspect}, given {question}"

    def check_lineage(self, lineage):
        for key, (id_, created, updated) in lineage.items():
            assert self.ids.setdefault(key, id_) == id_
            assert created == self.state.created[key]
            first, last = self.state.updated[key]
            assert first <= updated <= last
        assert len(set(self.ids.values())) == len(self.ids)


WEIGHTS = {
    "append": 5,
    "append_in_pieces": 2,
    "delete": 4,
    "update": 4,
    "upsert": 4,
    "update_in_place": 1,
    "race": 8,
    "branch": 0.5,
    "add_column": 1,
    "alter_column": 3,
    "compact": 3,
    "index": 4,
    "optimize_indices": 2,
    "restore": 1,
    "tag": 1,
    "configure": 1,
    "clean_up": 1,
    "overwrite": 0.3,
}
KINDS = {
    "2.0": {"data_storage_version": "2.0"},
    "2.2": {},
    "2.1-stable": {"data_storage_version": "2.1", "enable_stable_row_ids": True},
    "2.2-stable": {"enable_stable_row_ids": True},
    "vortex": {"data_format": "vortex"},
    "vortex-stable": {"data_format": "vortex", "enable_stable_row_ids": True},
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.soak) for n in range(1, 20))]
)
def test_both_libraries_read_what_the_model_holds(tmp_path, pylance, kind, seed):
    other = None if kind.startswith("vortex") else pylance
    model = Model(tmp_path / "t.lance", f"{kind} {seed}", other, KINDS[kind])
    model.step(model.overwrite)
    for name in model.random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=50):
        model.step(getattr(model, name))
