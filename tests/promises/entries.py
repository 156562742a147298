"""The one shape in which every public thing is listed, and what a listing promises."""


def entry(*, order=(), needs=(), takes=None, choices=None, gives=None):
    """`order` has the positional parameters, and `needs` the required ones. `takes` has what must
    stay true of each: its default, or its type. `gives` names a row of the listing's `results`.
    """
    parts = {"order": list(order), "needs": list(needs), "takes": takes, "choices": choices}
    return {key: part for key, part in {**parts, "gives": gives}.items() if part}


def keys_of(value, path=""):
    """The dotted keys of a JSON answer, down to where they become the user's own words."""
    if isinstance(value, list):
        return {key for item in value for key in keys_of(item, path)}
    if not isinstance(value, dict) or path.rstrip(".").rpartition(".")[2] in _FREE_KEYS:
        return set()
    return {each for key in value for each in (path + key, *keys_of(value[key], f"{path}{key}."))}


_FREE_KEYS = {"atoms", "counts", "dialects", "domains", "fields", "metadata", "old", "new"}
_FREE_KEYS |= {"data", "strategies", "uses"}


def promises(listing):
    """Each as a sentence. A result's own name is in none, since its class is private."""
    found = set()
    for door, entries in listing.items():
        for name, parts in entries.items() if door != "results" else ():
            found |= {f"{door}: {name}{fact}" for fact in _facts(parts, listing["results"])}
    return found


def broken(listed, current):
    lost = (f"{promise}: no longer true" for promise in promises(listed) - promises(current))
    demands = (
        f"{door}: {name} now requires {parameter}"
        for door in listed.keys() - {"results"}
        for name, parts in listed[door].items()
        for parameter in current.get(door, {}).get(name, {}).get("needs", ())
        if parameter not in parts.get("needs", ())
    )
    return sorted([*lost, *demands])


def _facts(parts, results):
    yield " exists"
    for position, name in enumerate(parts.get("order", ()), 1):
        yield f" takes {name} in position {position}"
    for name in (*parts.get("needs", ()), *parts.get("takes", ())):
        yield f" takes {name}"
    for name, how in parts.get("takes", {}).items():
        yield f" takes {name} ({how})"
        if how == "values":
            yield f" takes {name} (value)"
    for name, values in parts.get("choices", {}).items():
        yield from (f" takes {value} for {name}" for value in values)
    yield from (f" gives {field}" for field in _fields(parts.get("gives", ""), results))


def _fields(names, results, above=()):
    """A row is a list of `FIELD`, or of `FIELD -> RESULT...` for one with fields of its own."""
    for name in (name for name in names.split() if name not in above):
        for row in results[name]:
            field, _, inner = row.partition(" -> ")
            yield field
            yield from (f"{field}.{each}" for each in _fields(inner, results, (*above, name)))
