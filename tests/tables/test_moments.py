"""Each way to write three samples a day gives their true times."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pandas as pd
import pytest

from frothscope.core import InputError
from frothscope.tables import read_moments, read_table

TRUE = pd.Series(pd.date_range("2026-03-14 10:00", periods=12, freq="8h"))  # 10:00, 18:00, 02:00
DATES, CLOCKS = TRUE.dt.date, TRUE.dt.strftime("%H:%M")
WORKS_DAYS = (TRUE - pd.Timedelta("6h")).dt.date
SHIFTS = {"Date": WORKS_DAYS, "Shift": list("ABC") * 4}


def once(dates):
    return dates.mask(dates.duplicated())


FORMS = {
    "clock": {"Date": DATES, "Time": CLOCKS},
    "any header": {"Date": DATES, "Sampled at": TRUE.dt.time},
    "hour": {"Date": DATES, "Hour": TRUE.dt.hour},
    "hour and minute": {"Date": DATES, "Hora": TRUE.dt.hour, "Minuto": 0},
    "1000": {"Date": DATES, "Time": TRUE.dt.strftime("%H%M")},
    "200": {"Date": DATES, "Sample time": TRUE.dt.hour * 100},
    "10.00": {"Date": DATES, "Zeit": TRUE.dt.strftime("%H.%M")},
    "10h00": {"Date": DATES, "Heure": TRUE.dt.strftime("%Hh%M")},
    "10 AM": {"Date": DATES, "Time": TRUE.dt.strftime("%I %p")},
    "part of a day": {"Date": DATES, "Time": TRUE.dt.hour / 24},
    "Access": {"Date": DATES, "Time": "1899-12-30 " + CLOCKS},
    "full times": {"Date": WORKS_DAYS, "Taken": TRUE},
    "reported too": {
        "Date": DATES,
        "Time": CLOCKS,
        "Time reported": "23:00",
        "Flotation time": "02:30",
    },
    "date once": {"Date": once(DATES), "Time": CLOCKS},
    "works day": {"Date": WORKS_DAYS, "Time": CLOCKS},
    "works day once": {"Date": once(WORKS_DAYS), "Hour": TRUE.dt.hour},
    "in one column": {"Date": TRUE.astype(str).mask(WORKS_DAYS.duplicated(), CLOCKS)},
}


def times_of(columns, name="Date", **options):
    table = read_table(pd.DataFrame(columns).assign(ash=8.5), **options)
    return read_moments(table, name).times.tolist()


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("form", FORMS)
def test_forms(tmp_path, form, suffix):
    frame, path = pd.DataFrame(FORMS[form]).assign(ash=8.5), tmp_path / f"a.{suffix}"
    (frame.to_csv if suffix == "csv" else frame.to_excel)(path, index=False)
    moments = read_moments(read_table(path), "Date")
    assert moments.times.tolist() == TRUE.tolist()
    assert moments.columns[:2] == tuple(FORMS[form])[:2]
    assert times_of(frame, moments.columns[:2][-1]) == TRUE.tolist()


def test_night_samples_are_noted_in_either_order(caplog):
    assert times_of(pd.DataFrame(FORMS["works day"])[::-1]) == TRUE.tolist()[::-1]
    assert "before 06:00 get the next date" in caplog.text


def test_rows_out_of_order_keep_their_dates():
    plain = pd.DataFrame(FORMS["clock"])
    for order in (
        [0, 1, 3, 2, *range(4, 12)],
        [11, 8, 9, 10, 5, 6, 7, 2, 3, 4, 0, 1],
        [*range(12)] * 2,
    ):
        assert times_of(plain.iloc[order]) == TRUE[order].tolist()


def test_the_start_of_the_day_can_be_stated():
    by_clock = pd.DataFrame(FORMS["works day"]).sort_values(["Date", "Time"])
    assert times_of(by_clock, day_starts="06:00") == TRUE[by_clock.index].tolist()
    assert times_of(FORMS["works day"], day_starts="00:00")[2] == datetime(2026, 3, 14, 2)
    logged = pd.Series(pd.date_range("2026-03-14", periods=50, freq="1h"))
    assert (
        times_of({"Date": logged.dt.date, "Time": logged.dt.time}, day_starts="6")
        == logged.tolist()
    )


def test_a_day_that_starts_in_the_evening_is_asked_about():
    true = TRUE + pd.Timedelta("12h")
    sheet = {"Date": (true + pd.Timedelta("2h")).dt.date, "Time": true.dt.time}
    with pytest.raises(InputError, match=r"run past midnight.*`day_starts`"):
        times_of(sheet)
    assert times_of(sheet, day_starts="-22:00") == true.tolist()


def test_a_shift_needs_its_time():
    with pytest.raises(InputError, match=r"shift 'A', 'B', 'C' in 'Shift'.*`shifts`"):
        times_of(SHIFTS)
    with pytest.raises(InputError, match="shift 'C' in"):
        times_of(SHIFTS, shifts="A=10,B=18")
    with pytest.raises(InputError, match="'A=06:00-14:00' does not give"):
        times_of(SHIFTS, shifts="A=06:00-14:00")
    assert times_of(SHIFTS, shifts="a=10:00, B=18, C=2:00") == TRUE.tolist()
    assert times_of(SHIFTS | {"Date": DATES}, shifts="A=10,B=18,C=2") == TRUE.tolist()
    by_shift = pd.DataFrame(SHIFTS).sort_values("Shift", kind="stable")
    assert times_of(by_shift, shifts="A=10,B=18,C=2") == TRUE[by_shift.index].tolist()


def test_a_test_s_own_minutes_are_no_time_of_day():
    moments = read_moments(read_table(pd.DataFrame({"Date": DATES, "Time (min)": 2})), "Date")
    assert not moments.has_clock


@pytest.mark.parametrize(
    "cell",
    [
        "13-abr-26 18:05",
        "lunes, 13 de abril de 2026 6:05 p. m.",
        "13/abr./2026 18:05",
        "13 avr. 2026 18h05",
        "13. April 2026, 18:05 Uhr",
        "13 апреля 2026 г. 18:05",
        "13 kwi 2026 18:05",
        "13 Nisan 2026 18:05",
        "13APR2026:18:05:00",
        "Apr 13 2026  6:05:00:000PM",
        "2026-Apr-13 18:05",
        "13-APR-26 06.05.00.000000000 PM",
        "13.04.2026 18:05:00,000000",
    ],
)
def test_months_in_words_and_databases_times(cell):
    assert times_of({"Date": [cell]}) == [datetime(2026, 4, 13, 18, 5)]


def test_other_months_and_zones():
    cells = ["1-ene-26", "1-Mär-26", "1 août 2026", "1-set-26", "1-out-26", "1-Dez-26"]
    assert [time.month for time in times_of({"Date": cells})] == [1, 3, 8, 9, 10, 12]
    true = datetime(2026, 4, 13, 6, tzinfo=ZoneInfo("Australia/Perth"))
    for zone in ("AUSTRALIA/PERTH", "+08:00"):
        assert times_of({"Date": [f"13-APR-26 06.00.00.000000 AM {zone}"]}) == [true]


def test_a_historian_sorted_by_tag_goes_by_the_calendar():
    logged = pd.Series([*pd.date_range("2026-03-14", periods=60, freq="1h")] * 2)
    sheet = {"Date": logged.dt.date, "Time": logged.dt.time}
    assert times_of(sheet, day_starts="06:00") == logged.tolist()


def test_a_shift_s_tonnes_are_no_shift():
    assert times_of({"Date": DATES, "Shift tonnes": range(12)}) == TRUE.dt.normalize().tolist()
