#!/usr/bin/env python3
"""Draws the README's picture from the real explorer. Needs tmux, rsvg-convert and DejaVu Sans Mono."""

import argparse
import html
import re
import shlex
import subprocess
import tempfile
import time
from dataclasses import dataclass, replace

CELL_WIDTH: float = 9
CELL_HEIGHT: float = 18
MARGIN: float = 12


@dataclass(frozen=True)
class Pen:
    colour: str | None = None
    bold: bool = False
    reverse: bool = False


def indexed_colour(index: int) -> str:
    if index >= 232:
        return "#" + f"{8 + 10 * (index - 232):02x}" * 3
    steps = ((index - 16) // 36, (index - 16) // 6 % 6, (index - 16) % 6)
    return "#" + "".join(f"{55 + 40 * step if step else 0:02x}" for step in steps)


def restyled(pen: Pen, parameters: str) -> Pen:
    for code in re.findall(r"38;5;\d+|\d+", parameters or "0"):
        if code.startswith("38;"):
            pen = replace(pen, colour=indexed_colour(int(code[5:])))
        changes = {"0": Pen(), "1": replace(pen, bold=True), "7": replace(pen, reverse=True)}
        pen = (changes | {"39": replace(pen, colour=None)}).get(code, pen)
    return pen


def capture(command: list[str], columns: int, rows: int, keys: list[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        tmux = ["tmux", "-u", "-f", "/dev/null", "-S", f"{folder}/socket"]
        line = shlex.join(["env", "LC_ALL=C.UTF-8", f"XDG_STATE_HOME={folder}", *command])
        subprocess.run([*tmux, "new-session", "-d", "-x", str(columns), "-y", str(rows), line], check=True)
        try:
            time.sleep(2)
            for key in keys:
                subprocess.run([*tmux, "send-keys", key], check=True)
                time.sleep(0.3)
            return subprocess.check_output([*tmux, "capture-pane", "-p", "-e", "-N"], text=True)
        finally:
            subprocess.run([*tmux, "kill-server"], check=False)


def draw(screen: str, columns: int, rows: int, paper: str, ink: str) -> str:
    shapes, pen = [], Pen()
    for row, line in enumerate(screen.splitlines()):
        x, y = MARGIN, MARGIN + row * CELL_HEIGHT
        for token in re.finditer(r"\x1b\[([\d;]*)m|.", line):
            if token[1] is not None:
                pen = restyled(pen, token[1])
                continue
            colour = pen.colour or ink
            if pen.reverse:
                shapes.append(f'<rect x="{x}" y="{y}" width="{CELL_WIDTH}" height="{CELL_HEIGHT}" fill="{colour}"/>')
            style = f'fill="{paper if pen.reverse else colour}" font-weight="{"bold" if pen.bold else "normal"}"'
            shapes.append(f'<text x="{x}" y="{y + 14}" {style}>{html.escape(token[0])}</text>')
            x += CELL_WIDTH
    size = f'width="{columns * CELL_WIDTH + 2 * MARGIN}" height="{rows * CELL_HEIGHT + 2 * MARGIN}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="DejaVu Sans Mono" font-size="15">'
        f'<rect {size} rx="8" fill="{paper}"/>{"".join(shapes)}</svg>'
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", nargs="*", default=["target/release/machline", "demo"])
    parser.add_argument("--output", default="assets/explorer.png")
    parser.add_argument("--size", nargs=2, type=int, default=[128, 33], metavar=("COLUMNS", "ROWS"))
    parser.add_argument("--keys", default="j", help="tmux key names, separated by spaces")
    parser.add_argument("--light", action="store_true")
    options = parser.parse_args()
    columns, rows = options.size
    paper, ink = ("#ffffff", "#1b1f24") if options.light else ("#14171c", "#dfe3e9")
    picture = draw(capture(options.command, columns, rows, options.keys.split()), columns, rows, paper, ink)
    subprocess.run(["rsvg-convert", "--output", options.output], input=picture, text=True, check=True)


if __name__ == "__main__":
    main()
