import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import privnb
from privnb import trajectory
from privnb.trajectory import audit, coarsen, kanon, link
from privnb.trajectory._traces import _arrays
from tests.trajectory.samples import frame, quiet, scattered, scores_of

TRACES = scattered(1).assign(time=lambda table: table["time"].dt.floor("s"))
CALLS = {
    "audit": audit,
    "link": lambda traces, **names: link(traces, traces, **names),
    "compare": lambda traces, **names: trajectory.compare(traces, traces, methods="me", **names),
    "simulate": trajectory.simulate,
    "coarsen": lambda traces, **names: coarsen(traces, slot="1h", cell=500, **names),
    "perturb": lambda traces, **names: trajectory.perturb(traces, 1, **names),
    "kanon": lambda traces, **names: kanon(traces, 2, **names),
    "rotate_ids": trajectory.rotate_ids,
    "utility": lambda traces, **names: trajectory.utility(traces, traces, **names),
    "evaluate": lambda traces, **names: trajectory.evaluate(traces, traces, **names),
    "explore": trajectory.explore,
}


def with_time(change):
    return lambda table: table.assign(time=change(table["time"]))


def in_paris(time):
    return time.dt.tz_localize("UTC").dt.tz_convert("Europe/Paris")


SAME_DATA = {
    "nullable": lambda table: table.convert_dtypes(),
    "arrow": lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
    "arrow dictionary": lambda table: table.assign(
        user=pd.arrays.ArrowExtensionArray(pa.array(table["user"]).dictionary_encode())
    ),
    "arrow zoned": with_time(lambda t: in_paris(t).convert_dtypes(dtype_backend="pyarrow")),
    "categorical": lambda table: table.astype("category"),
    "objects": lambda table: table.astype(object),
    "text": lambda table: table.astype({"time": str, "lat": str, "lon": str}),
    "zoned": with_time(in_paris),
    "mixed offsets": with_time(
        lambda t: [(x if i % 3 else y).isoformat() for i, (x, y) in enumerate(zip(t, in_paris(t)))]  # noqa: B905
    ),
    "as Foursquare writes it": with_time(lambda t: in_paris(t).dt.strftime("%a %b %d %X %z %Y")),
    "as BigQuery writes it": with_time(lambda t: t.dt.strftime("%Y-%m-%d %X UTC")),
    "as Geolife splits it": lambda t: t.assign(date=t["time"].dt.date, time=t["time"].dt.time),
    "seconds": with_time(lambda t: t.dt.as_unit("s")),
    "nanoseconds": with_time(lambda t: t.dt.as_unit("ns")),
    "periods": with_time(lambda t: t.dt.to_period("s")),
    "multi-level index": lambda table: table.set_index(["user", "user"], drop=False),
    "longitudes past 180": lambda table: table.assign(lon=table["lon"] - 360),
}


@quiet
@pytest.mark.parametrize("form", SAME_DATA)
def test_the_form_of_the_data_does_not_matter(form):
    table = SAME_DATA[form](TRACES)

    for method in ("gm", "auto"):
        wanted = scores_of(link(TRACES, TRACES, method))
        assert scores_of(link(table, TRACES, method)) == pytest.approx(wanted)
    release = kanon(table, 2, keep_ids=True)
    assert trajectory.evaluate(table, release, method="me").utility.users_kept == 1


@quiet
@pytest.mark.parametrize("call", CALLS)
def test_every_function_takes_other_column_names(call):
    names = {"user": 0, "time": ("when", 1), "lat": "y", "lon": 2.5}
    table = TRACES.set_axis(pd.Index(names.values(), tupleize_cols=False), axis=1)

    result = CALLS[call](table, **names)

    if isinstance(result, pd.DataFrame):
        assert list(result.columns[:4]) == list(names.values())
    assert "Error" not in (result.status.value if call == "explore" else repr(result))


def test_the_explorer_guesses_the_columns_and_says_so():
    with pytest.warns(privnb.PrivnbWarning, match="user='uid'"):
        screen = trajectory.explore(TRACES.set_axis(["uid", "datetime", "lat", "lng"], axis=1))

    assert "Guessed the columns" in screen.status.value and "finds" in screen.output.value
    with pytest.raises(privnb.InputError, match="metres"):
        trajectory.explore(TRACES, cell=0.01)


@pytest.mark.parametrize("call", [call for call in CALLS if call != "explore"])
def test_every_function_guesses_the_columns_and_says_so(call):
    table = TRACES.set_axis(["uid", "datetime", "lat", "lng"], axis=1)

    with pytest.warns(privnb.PrivnbWarning, match="user='uid', time='datetime', lon='lng'"):
        result = CALLS[call](table)

    if isinstance(result, pd.DataFrame):
        assert list(result.columns[:4]) == list(table.columns)


@quiet
@pytest.mark.parametrize(
    "names",
    [
        "User,Time,Lat,Lon",
        "ID,TIMESTAMP,LATITUDE,LONG,speed",
        "user_id,timestamp,latitude,longitude,id,device_id,date",
        "user,check-in time,latitude,longitude,location id",
        "userId,utcTimestamp,latitude,longitude,venueId,timezoneOffset",
        "individual-local-identifier,timestamp,location-lat,location-long,tag-local-identifier",
        "taxi id,date time,lat,lng",
        "uid,date,lat,lon,location_id",
        "user_email,time,lat,lon,device_id",
        "employee_id,time,lat,lon,vehicle_id",
    ],
)
def test_the_usual_names_are_understood_and_two_tables_may_differ(names):
    names = names.split(",")
    table = TRACES.set_axis(names[:4], axis=1).assign(**dict.fromkeys(names[4:], 1))

    links = link(TRACES, table[names[::-1]], "gm")

    assert scores_of(links) == scores_of(link(TRACES, TRACES, "gm"))


@pytest.mark.parametrize(
    ("names", "line"),
    [
        ("driver_id,time,lat,lon,customer_id", "user='customer_id' or user='driver_id'"),
        ("id,time,lat,lon,trip_id", "user='id' or user='trip_id'"),
        ("member_id,time,lat,lon,uid", "user='member_id' or user='uid'"),
        ("account_id,time,lat,lon,device", "user='account_id' or user='device'"),
        ("name,time,lat,lon,device_id", "user='device_id' or user='name'"),
        ("who,time,lat,lon,uid", "never repeats.*user='uid'"),
        ("who,time,lat,lon,user_id", "never repeats.*user='user_id'"),
        ("device,time,lat,lon", "few values.*user='device'"),
        ("who,time,lat,lon", r"Pass user=\.\.\."),
        ("uid,datetime,lat,lon,timestamp", "time='datetime' or time='timestamp'"),
        ("uid,date,lat,lon,hour", "time='date' or time='hour'"),
        ("uid,time,lat,lng,longitude", "lon='lng' or lon='longitude'"),
        ("who,time,lat,lon,id", "never repeats.*user='id'"),
        ("uid,time,y,x", "lat names 'lat'"),
    ],
)
def test_a_doubtful_column_is_refused_with_the_line_to_type(names, line):
    names = names.split(",")
    table = TRACES.set_axis(names[:4], axis=1).assign(**dict.fromkeys(names[4:], TRACES.index))

    with pytest.raises(privnb.InputError, match=line):
        kanon(table, 2)


@pytest.mark.parametrize("name", ["user", "member_id", "time"])
def test_a_column_in_the_index_is_not_passed_over(name):
    table = TRACES.rename(columns={"user": name} if name != "time" else {}).assign(device_id=1)

    with pytest.raises(privnb.InputError, match=f"'{name}' is in the index.*reset_index"):
        audit(table.set_index(name))


def test_merged_spellings_are_counted_and_the_line_given_keeps_them_apart():
    df = frame([(user, 0, 45, 10) for user in ("aB3x", "Ab3X", "1.1", "1.10", "1.10", "c")])

    with pytest.warns(privnb.PrivnbWarning, match="Merged 2 spellings") as caught:
        audit(df)
    exec(str(caught[0].message).split("each table: ")[1].rstrip("."), {"df": df})

    assert len(audit(df).anonymity_set) == 5


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"lat": 123.456}, "'lat'.*swapped"),
        ({"lon": 123456.0}, "'lon'.*degrees"),
        ({"lon": np.inf}, "'lon'.*out of range"),
        ({"lat": "123 north"}, "'lat'.*to_numeric"),
        ({"time": 1234567890}, "'time'.*unit="),
        ({"time": "1234"}, "'time'.*unit="),
        ({"time": "123rd of March"}, "'time'.*format="),
        ({"time": pd.Series(12340101, TRACES.index, object)}, "'time'.*bare numbers, which"),
        ({"time": "today"}, "'time'.*format="),
        ({"time": b"123\xff"}, "'time'.*format="),
        ({"user": None}, "'user'.*dropna"),
        ({"user": " "}, "'user'.*blank"),
        ({"user": pd.arrays.ArrowExtensionArray(pa.array([np.nan] * 70))}, "'user'.*belong"),
        ({"user": [[123]] * len(TRACES)}, "'user'.*ids"),
        ({"lat": np.nan}, "empty"),
    ],
)
def test_bad_data_is_refused_by_column_and_never_quoted(call, change, message):
    with pytest.raises(privnb.InputError, match=message) as caught:
        CALLS[call](TRACES.assign(**change))

    assert "123" not in str(caught.value)
    assert caught.value.__context__ is None or caught.value.__suppress_context__


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *(({"slot": slot}, 'slot="15min"') for slot in (60, "60", "1M", "0s", "-1h", None, "nat")),
        ({"cell": 0.01}, "metres"),
        ({"method": "best"}, "'gm-b'"),
        ({"top": 0}, "top"),
        ({"order": 2}, "0 and 1"),
        ({"pairs": {"nobody": 1}}, "No row of pairs"),
        ({"lat": "latt"}, "Did you mean 'lat'"),
        ({"lat": "lon"}, "four different"),
    ],
)
def test_bad_arguments_are_refused_with_the_fix(arguments, message):
    with pytest.raises(privnb.InputError, match=message):
        link(TRACES, TRACES, **arguments)


def test_the_hour_that_daylight_saving_repeats_is_two_slots():
    times = pd.to_datetime(["2024-10-27 00:30", "2024-10-27 01:30"], utc=True)
    table = frame([("a", 0, 45, 10), ("b", 0, 45, 10)]).assign(
        time=times.tz_convert("Europe/Paris")
    )

    assert table["time"].dt.hour.tolist() == [2, 2]
    assert audit(table).unique_share == 1
    assert trajectory.rotate_ids(table)["time"].dtype == table["time"].dtype


def test_doubtful_rows_give_one_warning_and_stay_in_the_report():
    known = frame([("a", 0, 0, 0), ("a", 1, None, 10), ("b", None, 45, 10)])

    with pytest.warns(privnb.PrivnbWarning) as caught:
        links = link(known, TRACES.assign(time=in_paris(TRACES["time"])))

    assert len(caught) == 1
    for said in ("2 rows of known", "1 record of known at latitude 0", "read as UTC"):
        assert said in str(caught[0].message) and said in " ".join(links.notices)
    assert set(links.candidates["user"]) == {"a"}


@quiet
def test_odd_ids_and_dates_before_1970_work():
    ids = [1, "2", ("a", 2), 2**70]
    table = pd.DataFrame(
        {"user": ids, "time": datetime.date(1900, 1, 2), "lat": range(4), "lon": 5}
    )

    assert link(table, table).hit_precision(k=1) == 1
    assert trajectory.rotate_ids(table)["user"].nunique() == 4
    assert (coarsen(table, slot="1D", cell=100)["time"] == "1900-01-02").all()


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 2, 2**40, 2**61])] * 3), min_size=1))
def test_packed_keys_never_overflow(rows):
    first, second, third = np.array(rows).T
    user, time = first % 3, (second - 2**60).astype("M8[ns]")

    distinct = _arrays.count_rows(first, second, third)
    order = _arrays.sort_order(user, time, third)

    assert list(zip(*distinct, strict=True)) == [
        (*row, rows.count(row)) for row in sorted(set(rows))
    ]
    triples = list(zip(user, time, third, strict=True))
    assert [triples[i] for i in order] == sorted(triples)


def respelt(table):
    """Every fifth record has its user's id in capitals, with a space."""
    ids = [f"Ann{user}" if at % 5 else f" ANN{user}" for at, user in enumerate(table["user"])]
    return table.assign(user=ids)


@quiet
def test_two_spellings_of_a_user_are_one_person():
    clean = TRACES.sort_values("user").assign(user=lambda table: table["user"].astype(str))
    clean, untidy = clean.assign(user="Ann" + clean["user"]), respelt(clean)

    pd.testing.assert_series_equal(
        audit(untidy, seed=0).anonymity_set, audit(clean, seed=0).anonymity_set
    )
    assert kanon(untidy, 2)["user"].nunique() <= clean["user"].nunique()
    release, owners = trajectory.rotate_ids(untidy, key="k" * 16, return_owners=True)
    pd.testing.assert_frame_equal(release, trajectory.rotate_ids(clean, key="k" * 16))
    shouted = owners.str.upper().rename(str.upper)
    assert trajectory.utility(clean, release, owners=shouted).users_kept == 1
    links = link(clean, release)
    assert links.hit_precision(owners=shouted) == links.hit_precision(owners=owners) > 0


@quiet
def test_truth_may_spell_a_number_in_any_way():
    table = frame([(7, 0, 45, 10), (8, 0, 46, 10)])

    assert link(table, table).hit_precision({"007": 7.0, 7: "7", " 8": "7"}, k=1) == 0.5


def test_ids_that_a_float_has_rounded_are_refused():
    with pytest.raises(privnb.InputError, match=r"'user'.*float"):
        audit(TRACES.assign(user=2.0**60))
