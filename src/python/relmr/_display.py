"""Tables and progress, for a terminal or a notebook. What files hold is shown as text, and steers neither."""

from __future__ import annotations

import html
import re
import sys
from typing import Any

import numpy as np

SHOWN_ROWS = 20
SHOWN_CHARACTERS = 60
SHOWN_ITEMS = 12


def printable(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


def _spell(value: Any) -> str:
    if value is None or value is np.ma.masked:
        return "NULL"
    if isinstance(value, np.ndarray):
        return f"[{', '.join([*map(_spell, value[:SHOWN_ITEMS]), *['...'] * (len(value) > SHOWN_ITEMS)])}]"
    if isinstance(value, bytes):
        return repr(bytes(value))
    if isinstance(value, np.datetime64):
        return re.sub(r"(\.\d*[1-9])0*$|\.0*$", r"\1", str(value).replace("T", " "))
    return str(value).lower() if isinstance(value, np.bool_) else str(value)


def cell(value: Any) -> str:
    text = _spell(value)
    text = text if len(text) <= SHOWN_CHARACTERS else text[: SHOWN_CHARACTERS - 3] + "..."
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")


def footer(shown: int, rows: int) -> str:
    return f"{rows:,} row{'s' * (rows != 1)}" if shown == rows else f"the first {shown} of {rows:,} rows"


def text_table(heads: list[str], columns: list[list[str]], numeric: list[bool], rows: int) -> str:
    padded = []
    for head, cells, is_number in zip(heads, columns, numeric):
        width = max(map(len, [head, *cells]))
        padded.append([text.rjust(width) if is_number else text.ljust(width) for text in [head, "-" * width, *cells]])
    return "\n".join([*("  ".join(line).rstrip() for line in zip(*padded)), f"({footer(len(columns[0]), rows)})"])


def html_table(heads: list[str], columns: list[list[str]], rows: int) -> str:
    """The classes keep MathJax from reading dollar signs."""

    def line(tag: str, texts: Any) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(text)}</{tag}>' for text in texts)}</tr>"

    body = "".join(line("td", texts) for texts in zip(*columns))
    table = f"<table><thead>{line('th', heads)}</thead><tbody>{body}</tbody></table>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{table}<small>{footer(len(columns[0]), rows)}</small></div>'


class Progress:
    """In a notebook, one line that changes and then goes. Elsewhere, lines on standard error."""

    def __init__(self) -> None:
        self.line: Any = None

    def show(self, text: str) -> None:
        text = f"relmr: {printable(text)}"
        shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
        if self.line:
            self.line.update({"text/plain": text}, raw=True)
        elif hasattr(shell, "kernel"):
            self.line = sys.modules["IPython.display"].DisplayHandle()
            self.line.display({"text/plain": text}, raw=True)
        elif sys.stderr:
            print(text, file=sys.stderr, flush=True)

    def close(self) -> None:
        if self.line:
            self.line.update({"text/plain": ""}, raw=True)
