"""The rules of the Trace Event format, for the kinds of event that the runtime writes."""

import json
from collections import defaultdict
from decimal import Decimal


def refuse(word):
    raise AssertionError(f"{word} is not JSON")


def unique_keys(pairs):
    assert len(dict(pairs)) == len(pairs), f"a key is repeated in {pairs}"
    return dict(pairs)


def is_time(value):
    return type(value) in (int, Decimal) and value >= 0


def check_nesting(slices):
    """On one track, two slices are either apart or one inside the other."""
    open_ends = []
    for event in sorted(slices, key=lambda event: (event["ts"], -event["dur"])):
        while open_ends and open_ends[-1] <= event["ts"]:
            open_ends.pop()
        end = event["ts"] + event["dur"]
        assert not open_ends or end <= open_ends[-1], f"{event} sticks out of another slice"
        open_ends.append(end)


def check_event(event):
    assert type(event["pid"]) is int and isinstance(event["name"], str), event
    assert isinstance(event["args"], dict), event
    phase = event["ph"]
    if phase == "M":
        assert event["name"] in ("process_name", "thread_name"), event
        assert isinstance(event["args"]["name"], str), event
        return
    assert is_time(event["ts"]) and type(event["tid"]) is int, event
    if phase == "X":
        assert is_time(event["dur"]) and isinstance(event["cat"], str), event
    elif phase == "i":
        assert event["s"] in ("g", "p", "t"), event
    else:
        assert phase == "C" and event["args"], event
        assert all(type(value) is int for value in event["args"].values()), event


def read(data):
    """Checks the bytes, and gives the events, each with the names of its "group" and "track"."""
    trace = json.loads(
        data.decode("utf-8"),
        parse_float=Decimal,
        parse_constant=refuse,
        object_pairs_hook=unique_keys,
    )
    assert trace["displayTimeUnit"] in ("ms", "ns")
    names, tracks, events = {}, defaultdict(list), []
    for event in trace["traceEvents"]:
        check_event(event)
        names_group = event["ph"] == "M" and event["name"] == "process_name"
        place = (event["pid"], None if names_group else event["tid"])
        if event["ph"] == "M":
            assert names.setdefault(place, event["args"]["name"]) == event["args"]["name"], event
            continue
        event["group"] = names[event["pid"], None]
        event["track"] = None if event["ph"] == "C" else names[place]
        events.append(event)
        if event["ph"] == "X":
            tracks[place].append(event)
    for slices in tracks.values():
        check_nesting(slices)
    return events
