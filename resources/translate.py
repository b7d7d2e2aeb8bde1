"""Updates the translation catalogs from the source code and compiles them.

Run `python -m resources.translate`, translate the messages it lists, and run it again.
"""

import ast
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog, mofile, pofile

ROOT = Path(__file__).parent.parent
_MESSAGE_ARGUMENT_COUNTS = {"tr": 1, "tr_noop": 1, "trn": 2}


def list_catalog_paths() -> list[Path]:
    return sorted(ROOT.glob("resources/translations/*/LC_MESSAGES/knn_gui.po"))


def iter_source_messages() -> Iterator[str | tuple[str, ...]]:
    """Yield the message IDs from the AST. Babel's extractor misses calls inside f-strings."""
    for path in sorted((ROOT / "knn_gui").rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                arguments = node.args[: _MESSAGE_ARGUMENT_COUNTS.get(node.func.id, 0)]
                texts = tuple(
                    str(argument.value)
                    for argument in arguments
                    if isinstance(argument, ast.Constant)
                )
                if texts:
                    yield texts if len(texts) > 1 else texts[0]


def load_updated_catalog(path: Path) -> Catalog:
    """Return the catalog at `path`, updated to the messages in the current source code."""
    template = Catalog()
    for text in iter_source_messages():
        template.add(text)
    with path.open("rb") as file:
        catalog = pofile.read_po(file)
    catalog.update(template, no_fuzzy_matching=True, update_creation_date=False)
    return catalog


def find_untranslated(catalog: Catalog) -> list[str]:
    def is_translated(string: object) -> bool:
        return all(string) if isinstance(string, tuple | list) else bool(string)

    return [
        str(message.id) for message in catalog if message.id and not is_translated(message.string)
    ]


def main() -> None:
    for path in list_catalog_paths():
        catalog = load_updated_catalog(path)
        with path.open("wb") as file:
            pofile.write_po(file, catalog, width=100, no_location=True, ignore_obsolete=True)
        with path.with_suffix(".mo").open("wb") as file:
            mofile.write_mo(file, catalog)
        for text in find_untranslated(catalog):
            print(f"{catalog.locale}: {text}")


if __name__ == "__main__":
    main()
