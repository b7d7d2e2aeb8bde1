import ast
import gettext
import re
from string import Formatter

import pytest

from resources.translate import ROOT, find_untranslated, list_catalog_paths, load_updated_catalog

# Functions that display their string arguments.
DISPLAY_CALL_PATTERN = re.compile(
    r"LineSeries|create_(label|paragraph|button|check_box)|set_name_and_tooltip|set_texts"
    r"|show_(toast|banner|error)|InputError|draw_\w+|add_(action|dynamic_menu)"
    r"|set(Text|ToolTip|WindowTitle|Accessible\w+)|add(Action|Menu|Tab)"
)
# Roles, key sequences and names that are the same in every language.
UNTRANSLATABLE_PATTERN = re.compile(r"[a-z_]+|knn-gui.*|Ctrl\+.*|Pg\w+|Language / 语言|True")


def get_placeholders(text):
    return {field[1:] for field in Formatter().parse(text) if field[1]}


@pytest.mark.parametrize("path", list_catalog_paths(), ids=lambda path: path.parts[-3])
def test_every_message_is_translated_and_compiled(path):
    catalog = load_updated_catalog(path)
    assert find_untranslated(catalog) == [], "run python -m resources.translate"
    with path.with_suffix(".mo").open("rb") as file:
        compiled = gettext.GNUTranslations(file)
    for message in filter(lambda message: message.id, catalog):
        if message.pluralizable:
            source = message.id[1]
            text = message.string[0]
            compiled_text = compiled.ngettext(*message.id, 2)
        else:
            source = message.id
            text = message.string
            compiled_text = compiled.gettext(message.id)
        assert compiled_text == text
        assert get_placeholders(text) == get_placeholders(source)


def test_displayed_literals_are_wrapped_in_tr():
    untranslated_literals = []
    for directory in ("ui", "engine", "course", "io", "state", "core"):
        for path in (ROOT / "knn_gui" / directory).rglob("*.py"):
            if directory == "io" and path.name == "arrays.py":  # its errors are for API callers
                continue
            for node in ast.walk(ast.parse(path.read_bytes())):
                name = ast.unparse(node.func).split(".")[-1] if isinstance(node, ast.Call) else ""
                arguments = node.args if DISPLAY_CALL_PATTERN.fullmatch(name) else []
                constants = [arg.value for arg in arguments if isinstance(arg, ast.Constant)]
                untranslated_literals += [
                    (path.name, constant)
                    for constant in constants
                    if re.search("[A-Za-z]{2}", str(constant or ""))
                    and not UNTRANSLATABLE_PATTERN.fullmatch(str(constant))
                ]
    assert untranslated_literals == []
