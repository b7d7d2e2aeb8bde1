"""Translation of user-visible text. It uses gettext, so that modules without Qt can import it."""

import gettext

from knn_gui.resources import get_resource_path

LANGUAGES = {"en": "English", "zh_CN": "简体中文"}

_catalog = gettext.NullTranslations()


def set_language(code: str) -> None:
    global _catalog
    _catalog = gettext.translation(
        "knn_gui", get_resource_path("translations"), [code], fallback=True
    )


def tr(text: str, /, **values: object) -> str:
    """Translate the string literal `text`, then format it with `values`, if any."""
    return _catalog.gettext(text).format(**values) if values else _catalog.gettext(text)


def trn(singular: str, plural: str, count: int, /, **values: object) -> str:
    """Translate the plural form for `count`, then format it with `values` and `count` as {n}."""
    return _catalog.ngettext(singular, plural, count).format(n=f"{count:,}", **values)


def tr_noop(text: str) -> str:
    """Mark `text` for catalog extraction and return it as is. Call `tr` where it is displayed."""
    return text
