"""No assay or label destroys another unasked, and an import can be undone."""

from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from frothscope import InputError
from frothscope.live import LabelConflict, import_labels, undo_import
from frothscope.live.history import Store, find_labels

DAY = "2026-03-01"


@pytest.fixture
def plant(make_plant):
    return make_plant(plant={"time_zone": "UTC"})


def stored(plant):
    with Store(plant.store) as store:
        labels = find_labels(store, "cell")
    return sorted((label.target, label.start.hour, label.value) for label in labels)


@pytest.fixture
def take(tmp_path):
    def take(plant, text, **options):
        (tmp_path / "lab.csv").write_text(text.replace("@", f"{DAY} ").replace("|", "\n") + "\n")
        return import_labels(plant, tmp_path / "lab.csv", **options)

    return take


STREAMS = [("ash_pct", 8, 8.1), ("feed_ash_pct", 8, 27.5), ("tails_ash_pct", 8, 61)]
TWO = [("ash_pct", 8, 8), ("ash_pct", 10, 8.3)]


@pytest.mark.parametrize(
    ("sheet", "expected"),
    [
        ("time,stream,ash_pct|@08:00,concentrate,8.1|@08:00,feed,27.5|@08:00,tails,61", STREAMS),
        ("time,What,Ash_pct|@08:00,Conc,8.1|@08:00,Feed,27.5|@08:00,Tails,61", STREAMS),
        ("time,Sample point,ash_pct|@09:00,Feed,27.5", [("feed_ash_pct", 9, 27.5)]),
        ("time,Stream,ash_pct|@09:00,Refuse,68", [("refuse_ash_pct", 9, 68)]),
        (
            "time,Material,ash_pct|@08:00,Clean coal,8|@09:00,Raw coal,28",
            [("ash_pct", 8, 8), ("raw_coal_ash_pct", 9, 28)],
        ),
        (
            "time,Sample,ash_pct|@08:00,Product,8|@09:00,Discard,61",
            [("ash_pct", 8, 8), ("discard_ash_pct", 9, 61)],
        ),
        ("Ticket,Cell,time,ash_pct|4471,3,@08:00,8|4490,3,@10:00,8.3", TWO),
        (
            "time,Lab,ash_pct|@08:00,A,8|@09:00,B,9|@10:00,A,8|@11:00,B,9",
            [("ash_pct", hour, 8 + hour % 2) for hour in range(8, 12)],
        ),
        ("time,Product,ash_pct|@08:00,Rougher 1 conc,8|@10:00,Rougher 1 conc,8.3", TWO),
        ("time,ash_pct|@08:00,8|@08:00,9|@08:00,9", [("ash_pct", 8, v) for v in (8, 9, 9)]),
        ("time,rep,ash_pct|@08:00,A,8|@08:00,B,9", [("ash_pct", 8, 8), ("ash_pct", 8, 9)]),
        ("Date,Sampled at,ash_pct|@,08:00,8|@,10:00,8.3", TWO),
        ("Date,Hour,ash_pct|@,8,8|@,10,8.3", TWO),
        ("Sample no,time,Ash_pct|1001,@08:00,8|1007,@10:00,8.3", TWO),
        ("LabID,time,ash_pct,note|77,@08:00,8,wet feed|91,@10:00,8.3,", TWO),
        ("time,ash_pct|@08:00,8|@09:00,pending|@10:00,8.3|@11:00,pending|@12:00,lost", TWO),
        ("time,ash_pct|@00:00,8", [("ash_pct", 0, 8)]),
        ("No.,start,end,state|1,@08:00,@09:00,wet", [("state", 8, "wet")]),
    ],
)
def test_each_assay_is_kept_under_its_own_stream_and_time_once(plant, take, sheet, expected):
    assert len(take(plant, sheet)) == len(expected)
    assert take(plant, sheet) == []
    assert stored(plant) == expected


@pytest.mark.parametrize(
    ("sheet", "parameter"),
    [
        ("time,Cell,ash_pct|@08:00,north,8|@08:00,south,30", "point"),
        ("time,Cell,ash_pct|@08:00,1,8|@08:00,2,9", "point"),
        ("time,Bank,ash_pct|@08:00,A,8|@08:05,B,9", "point"),
        ("time,Sample,ash_pct|@08:00,F,28|@08:05,C,8|@10:00,F,27|@10:05,C,9", "point"),
        ("time,Type,ash_pct|@08:00,Routine,8|@08:30,Standard,15|@09:00,Blank,0", "point"),
        ("Date,Shift,ash_pct|@,A,8|@,B,9", "shifts"),
        ("Date,ash_pct|@,8", None),
        ("sampled,taken,ash_pct|@08:00,@09:00,8", "time"),
        ("time,Ash %,ash_pct|@08:00,8,9", "target"),
        ("start,end,ash_pct|@08:00,@10:00,8.4", "time"),
    ],
)
def test_an_unclear_sheet_is_refused_with_its_remedy(plant, take, sheet, parameter):
    with pytest.raises(InputError) as refusal:
        take(plant, sheet)
    assert refusal.value.parameters == ((parameter,) if parameter else ())
    assert stored(plant) == []


def test_a_sheet_takes_the_names_of_the_models_and_the_plant_file(make_plant, lab_models, take):
    settings = {"models": [lab_models["ash"]], "sample_point": "north"}
    plant = make_plant(plant={"time_zone": "UTC"}, **settings)
    take(plant, "time,Cell,Ash (%)|@08:00,North,8|@08:00,South,30", point="Cell")
    assert stored(plant) == [("ash_pct", 8, 8), ("south_ash_pct", 8, 30)]


def test_the_command_asks_before_replacing_and_undoes(run, tmp_path):
    (file := tmp_path / "plant.toml").write_text(
        'time_zone = "UTC"\n[[camera]]\nname = "cell"\nsource = "simulator:0"'
    )

    def take(value, *options):
        (tmp_path / "lab.csv").write_text(f"Sample,time,ash_pct\n7,{DAY} 08:00,{value}\n")
        return run("import-labels", file, tmp_path / "lab.csv", *options)[::2]

    def values():
        run("export", file, "--what", "assays", "-o", tmp_path / "kept.csv")
        return pd.read_csv(tmp_path / "kept.csv").drop(columns="time").to_dict("list")

    assert "Stored 1 of ash_pct for cell." in take(8)[1]
    status, told = take(9)
    assert (status, "stored as 8" in told, "--replace or --keep-both" in told) == (2, True, True)
    take(9, "--keep-both")
    assert values() == {"ash_pct": [8, 9]}
    assert "Earlier values replaced: 2" in take(10, "--replace")[1]
    assert values() == {"ash_pct": [10]}
    assert "Undo that one first" in run("undo-import", file, 1)[2]
    assert "removed 1 of ash_pct for cell" in run("undo-import", file)[2]
    assert values() == {"ash_pct": [8, 9]}
    run("undo-import", file, 1)
    assert values() == {"ash_pct": [9]}


def test_a_period_replaces_those_that_it_overlaps_only_when_told(plant, take):
    take(plant, "start,end,state|@08:00,@09:00,wet|@09:00,@10:00,dry|@10:00,@11:00,wet")
    before = stored(plant)
    for replace in (None, False):
        with pytest.raises(LabelConflict, match="overlaps 'dry'"):
            take(plant, "start,end,state|@08:00,@10:00,fine", replace=replace)
    take(plant, "start,end,state|@08:00,@10:00,fine", replace=True)
    assert stored(plant) == [("state", 8, "fine"), ("state", 10, "wet")]
    undo_import(plant)
    assert stored(plant) == before


_ROWS = st.lists(st.tuples(st.integers(0, 2), st.integers(7, 9)), min_size=1, max_size=4)


@given(st.lists(st.tuples(_ROWS, st.sampled_from([None, True, False])), max_size=4))
def test_undoing_imports_in_turn_brings_back_each_earlier_state(tmp_path_factory, sheets):
    from frothscope.live import Plant

    cameras = [{"name": "cell", "source": "simulator:0"}]
    plant, states = Plant(store=tmp_path_factory.mktemp("undo") / "h.db", camera=cameras), []
    for rows, replace in sheets:
        before, start = stored(plant), datetime(2026, 3, 1, 1, tzinfo=UTC)
        table = pd.DataFrame([(start + timedelta(hours=h), v + 0.5) for h, v in rows])
        try:
            if import_labels(plant, table.set_axis(["time", "ash_pct"], axis=1), replace=replace):
                states.append(before)
        except LabelConflict:
            assert stored(plant) == before
            continue
        assert {("ash_pct", h + 1, v + 0.5) for h, v in rows} <= set(stored(plant))
        assert replace or set(before) <= set(stored(plant))
    for state in reversed(states):
        undo_import(plant)
        assert stored(plant) == state
