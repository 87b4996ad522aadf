"""Setting text: aligned, cut to fit, or wrapped."""

import re
from dataclasses import dataclass
from typing import Literal

from data_agent.charts.drawing.fonts import drawable, width_of
from data_agent.charts.drawing.shapes import Drawing, Text
from data_agent.charts.theme import LIGHT

Align = Literal["left", "center", "right"]

_WIDE = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
_OPENING = "（《「【“‘"
_CLOSING = "，。、；：！？）》」】”’％…"
# A line may break after a space and around any Chinese character,
# but never after an opening bracket or before closing punctuation.
_PIECE = re.compile(
    rf"[{_OPENING}]*(?:[{_WIDE}]|[^ {_WIDE}{_OPENING}]+[万亿年月日]?|.)[{_CLOSING}]* *",
    re.DOTALL,
)
_JOINT = re.compile(r"(?<=[-_/.,])|(?<=[a-z])(?=[A-Z])")
_SHIFT = {"left": 0, "center": 0.5, "right": 1}


@dataclass(frozen=True)
class Type:
    """A size, weight and colour of text."""

    size: float
    color: str = LIGHT.ink
    bold: bool = False
    leading: float = 1.3

    @property
    def line_height(self) -> float:
        return self.size * self.leading

    def width(self, text: str) -> float:
        return width_of(drawable(text), self.size, self.bold)

    def narrowest(self, text: str) -> float:
        """The least width in which `text` wraps with no word broken."""
        return max((self.width(piece.rstrip()) for piece in _PIECE.findall(text)), default=0)

    def at(
        self, x: float, middle: float, text: str, align: Align = "left", room: float | None = None
    ) -> Text:
        """One line centred on the height `middle`, cut short if it is wider than `room`."""
        text = drawable(text) if room is None else "".join(self.wrap(text, room, 1))
        start = x - _SHIFT[align] * width_of(text, self.size, self.bold) if align != "left" else x
        return Text(start, middle + self.size * 0.33, text, self.size, self.color, self.bold)

    def block(self, text: str, width: float, most_lines: int = 40, align: Align = "left") -> Drawing:
        lines = self.wrap(text, width, most_lines)
        x = width * _SHIFT[align]
        shapes = [self.at(x, (at + 0.5) * self.line_height, line, align) for at, line in enumerate(lines)]
        return Drawing(len(lines) * self.line_height, [*shapes])

    def squeeze(self, text: str, room: float) -> str:
        """Cut from the middle, since long names that begin alike differ at the end."""
        text = drawable(text if len(text) < 400 else text[:200] + text[-200:])
        if self._fits(text, room):
            return text
        start, end = self._cut(text[:60], room * 0.35), self._cut(text[:-90:-1], room * 0.65)
        return start + end[-2::-1].lstrip()

    def wrap(self, text: str, width: float, most_lines: int = 40) -> list[str]:
        """At most `most_lines` lines, the last ending in "…" if there was more."""
        longest = int(most_lines * max(width, self.size) / self.size * 6)
        text = drawable(text[:longest]).strip()
        if self._fits(text, width):
            return [text] if text else []
        lines, used = [""], 0.0
        for piece in _PIECE.findall(text):
            for part in self._parts(piece, width):
                if lines[-1] and not self._fits(part.rstrip(), width - used):
                    if len(lines) == most_lines:
                        return [*map(str.rstrip, lines[:-1]), self._cut(lines[-1] + part, width)]
                    lines.append("")
                    used = 0
                lines[-1] += part
                used += width_of(part, self.size, self.bold)
        return [line.rstrip() for line in lines]

    def _parts(self, word: str, width: float) -> list[str]:
        """A word too long for a line breaks at its own joints, and failing that anywhere."""
        if self._fits(word.rstrip(), width):
            return [word]
        joints = _JOINT.split(word)
        return [part for joint in joints for part in ([joint] if self._fits(joint, width) else list(joint))]

    def _fits(self, text: str, width: float) -> bool:
        return width_of(text, self.size, self.bold) <= width + 0.01

    def _cut(self, text: str, width: float) -> str:
        while text and not self._fits(text + "…", width):
            text = text[:-1]
        return text.rstrip() + "…"


TITLE = Type(10, bold=True)
LABEL = Type(7.8, LIGHT.muted, leading=1.2)
VALUE = Type(7.8)
NOTE = Type(7.8, LIGHT.muted, leading=1.4)
