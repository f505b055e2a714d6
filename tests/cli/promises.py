"""What tests/promises/interface.txt promises, and what the programs offer today, in the same words."""
import json
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "promises"
TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}


def promised(subject):
    lines = (FOLDER / "interface.txt").read_text().splitlines()
    found = [line.split(" ", 1)[1] for line in lines if line.split(" ", 1)[0] == subject]
    assert found, f"nothing is promised of {subject}"
    return found


def keys_of(value, path=""):
    """Returns 'PATH TYPE' for every key that is not null, and 'PATH' for every key."""
    found = {path} if value is None else {path, f"{path} {TYPES[type(value)]}"}
    if isinstance(value, dict):
        for key, inner in value.items():
            found |= keys_of(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            found |= keys_of(inner, f"{path}[]")
    return found


def broken_keys(subject, *values):
    """Returns the promised keys that none of the JSON values has."""
    return sorted(set(promised(subject)).difference(*map(keys_of, values)))


def stored(name):
    return json.loads((FOLDER / name).read_text())


def value_at(value, path):
    for key in path.split("."):
        value = value[int(key) if key.isdigit() else key]
    return value
