"""Writer for self-contained HTML reports, with all text escaped."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from knn_gui.io.atomic import atomic_write

_CONTENT_SECURITY_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #19202c; background: white;
  max-width: 760px; margin: 2.5em auto; padding: 0 1em; overflow-wrap: break-word; }
h1 { font-size: 1.7em; line-height: 1.2; }
h2 { font-size: 1.15em; margin-top: 1.8em; border-bottom: 1px solid #d5dae3; break-after: avoid; }
img { display: block; max-width: 100%; }
img, tr { break-inside: avoid; }
div { overflow-x: auto; margin: 0.8em 0; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.15em 1.2em 0.15em 0; text-align: left; vertical-align: top; }
th { font-weight: normal; color: #5b6678; }
.grid th, .grid td { padding: 0.2em 0.6em; text-align: right; border: 1px solid #d5dae3; }
.grid th:first-child { text-align: left; }
footer { margin-top: 3em; color: #5b6678; font-size: 0.87em; }
"""


@dataclass(frozen=True)
class ReportImage:
    svg: str
    description: str


@dataclass(frozen=True)
class ReportTable:
    """A table whose first column holds row headings. Without `header`, rows are (name, value)."""

    rows: Sequence[Sequence[str]]
    header: Sequence[str] = ()


type ReportBlock = str | ReportImage | ReportTable  # a string is a paragraph


@dataclass(frozen=True)
class Report:
    title: str
    sections: Sequence[tuple[str, Sequence[ReportBlock]]]  # (heading, blocks)
    footer: str


def write_report(path: Path, report: Report) -> None:
    lines = [
        '<!DOCTYPE html>\n<html><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_CONTENT_SECURITY_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"{_render_element('title', report.title)}<style>{_STYLE}</style></head><body>",
        _render_element("h1", report.title),
    ]
    for heading, blocks in report.sections:
        lines += [_render_element("h2", heading), *map(_render_block, blocks)]
    lines.append(f"{_render_element('footer', report.footer)}</body></html>\n")
    with atomic_write(path) as file:
        file.write("\n".join(lines).encode(errors="replace"))


def _render_element(tag: str, text: str) -> str:
    return f"<{tag}>{escape(text)}</{tag}>"


def _render_block(block: ReportBlock) -> str:
    if isinstance(block, str):
        return _render_element("p", block)
    if isinstance(block, ReportImage):
        data = b64encode(block.svg.encode(errors="replace")).decode()
        return f'<img alt="{escape(block.description)}" src="data:image/svg+xml;base64,{data}">'
    rows = [[_render_element("th", title) for title in block.header]] if block.header else []
    rows += [
        [_render_element("th", row[0]), *(_render_element("td", cell) for cell in row[1:])]
        for row in block.rows
    ]
    body = "\n".join(f"<tr>{''.join(cells)}</tr>" for cells in rows)
    return f'<div><table class="{"grid" if block.header else "facts"}">\n{body}\n</table></div>'
