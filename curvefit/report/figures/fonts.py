"""Installed fonts for the characters that matplotlib's own font lacks."""

from contextlib import suppress
from functools import cache

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text


def add_fallback_fonts(figure: Figure) -> None:
    """Give the figure's texts the further font families that their characters need."""
    texts = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    wanted = {character for text in texts for character in text.get_text()}
    missing = wanted - _held(findfont(FontProperties()), wanted)
    if families := _families_for(frozenset(missing)):
        for text in texts:
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *families])))


@cache
def _families_for(characters: frozenset[str]) -> tuple[str, ...]:
    missing, families = set(characters), []
    for font in sorted(fontManager.ttflist, key=lambda font: ("Sans" not in font.name, font.name)):
        if not missing:
            break
        # Last Resort claims every character, and draws a box for each.
        if "Last Resort" not in font.name and (held := _held(font.fname, missing)):
            families.append(font.name)
            missing -= held
    return tuple(families)


def _held(path: str, characters: set[str]) -> set[str]:
    # Matplotlib's cached list may name a font that has since been removed.
    with suppress(OSError, RuntimeError):
        font = FT2Font(path)
        return {one for one in characters if font.get_char_index(ord(one))}
    return set()
