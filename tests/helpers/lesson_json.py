"""Edits the JSON of a lesson file."""

import json

from tests.helpers.sample_data import read_zip, write_zip


def edit_lesson(path, patch):
    files = read_zip(path)
    manifest = json.loads(files["lesson.json"])
    patch(manifest, files)
    write_zip(path, files | {"lesson.json": json.dumps(manifest)})


def iter_json_paths(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from iter_json_paths(child, (*path, key))


def set_json_value(manifest, path, value):
    for key in path[:-1]:
        manifest = manifest[key]
    manifest[path[-1]] = value
