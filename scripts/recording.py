#!/usr/bin/env python3
"""Records the real explorer as the README's animated picture. Needs tmux."""

import argparse
import html
import re
import shlex
import subprocess
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

COLUMNS, ROWS = 120, 30
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 18, 12
PAPER, INK, CAPTION = "#14171c", "#dfe3e9", "#8fb8ff"
SECONDS_A_SCENE = 4
# The keys to press, by their names in tmux, and what to say of the screen that follows.
SCENES: list[tuple[list[str], str]] = [
    ([], "machline demo opens a made-up cluster. The answer comes first."),
    (["j"], "j selects a machine, and shows its verdict and its timeline."),
    (["Enter"], "Enter goes to the timeline, in which every source is merged."),
    (["v"], "v compares the machine with a sibling."),
    (["Escape", "?"], "? lists the keys."),
]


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


def capture(binary: str) -> list[str]:
    """The screen of each scene."""
    with tempfile.TemporaryDirectory() as folder:
        tmux = ["tmux", "-u", "-f", "/dev/null", "-S", f"{folder}/socket"]
        line = shlex.join(["env", "LC_ALL=C.UTF-8", f"XDG_STATE_HOME={folder}", binary, "demo"])
        subprocess.run([*tmux, "new-session", "-d", "-x", str(COLUMNS), "-y", str(ROWS), line], check=True)
        try:
            time.sleep(2)
            screens = []
            for keys, _ in SCENES:
                for key in keys:
                    subprocess.run([*tmux, "send-keys", key], check=True)
                    time.sleep(0.5)
                screens.append(subprocess.check_output([*tmux, "capture-pane", "-p", "-e", "-N"], text=True))
            return screens
        finally:
            subprocess.run([*tmux, "kill-server"], check=False)


def draw_run(text: str, pen: Pen, column: int, row: int) -> str:
    x, y, colour = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT, pen.colour or INK
    ground = f'<rect x="{x}" y="{y}" width="{len(text) * CELL_WIDTH}" height="{CELL_HEIGHT}" fill="{colour}"/>'
    # Each character is placed, so that columns line up in whatever font the reader has.
    places = " ".join(str(x + index * CELL_WIDTH) for index, character in enumerate(text) if character != " ")
    style = f'fill="{PAPER if pen.reverse else colour}"' + (' font-weight="bold"' if pen.bold else "")
    letters = f'<text x="{places}" y="{y + 14}" {style}>{html.escape(text.replace(" ", ""))}</text>'
    return (ground if pen.reverse else "") + (letters if places else "")


def draw_screen(screen: str) -> str:
    shapes, pen = [], Pen()
    for row, line in enumerate(screen.splitlines()):
        column = 0
        for token in re.finditer(r"\x1b\[([\d;]*)m|[^\x1b]+", line):
            if token[1] is not None:
                pen = restyled(pen, token[1])
                continue
            shapes.append(draw_run(token[0], pen, column, row))
            column += len(token[0])
    return "".join(shapes)


def animate(screens: list[str]) -> str:
    """A viewer that does not animate shows the first scene."""
    size = f'width="{COLUMNS * CELL_WIDTH + 2 * MARGIN}" height="{(ROWS + 2) * CELL_HEIGHT + 2 * MARGIN}"'
    duration = len(screens) * SECONDS_A_SCENE
    scenes = []
    for index, (screen, (_, caption)) in enumerate(zip(screens, SCENES, strict=True)):
        shown = ";".join("inline" if other == index else "none" for other in range(len(screens)))
        scenes.append(
            f'<g display="{"none" if index else "inline"}">'
            f'<animate attributeName="display" values="{shown}" dur="{duration}s" repeatCount="indefinite"/>'
            f"{draw_screen(screen)}{draw_run(caption, Pen(CAPTION, bold=True), 1, ROWS + 1)}</g>\n"
        )
    font = 'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="15"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>'
        f'<rect {size} rx="8" fill="{PAPER}"/>\n{"".join(scenes)}</svg>\n'
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", nargs="?", default="target/release/machline")
    parser.add_argument("--output", type=Path, default=Path("assets/explorer.svg"))
    options = parser.parse_args()
    options.output.write_text(animate(capture(options.binary)), encoding="utf-8")


if __name__ == "__main__":
    main()
