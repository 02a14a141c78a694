"""Recognises a text after an agent and a terminal have drawn it.

Between them they wrap it, compose kana, drop invisible characters and skin tones, and leave
gaps after emoji whose width they disagree on. So a screen is compared by what survives all that.
"""

import re
import unicodedata

from nezuban_supervisor.screen.box import Box

_CHIP = re.compile(r"\[[^\[\]]*\]")
_ATTACHMENT = re.compile(r"\[(?:Image|Audio)[^\[\]]*\]")
# Gemini CLI draws `icon@2x.png` as `icon[Image 2x.png]`, whether or not it would attach anything.
_IMAGE = r"\.(?:png|jpe?g|gif|webp|svg|bmp)"
_IMAGE_MENTION = re.compile(rf"@(?:\\.|[^\s\\]){{1,1000}}?{_IMAGE}(?![a-z0-9_])", re.IGNORECASE)
_IMAGE_LABEL = re.compile(rf"\[Image[^\[\]]*{_IMAGE}\]", re.IGNORECASE)
_EMOJI = "\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff"
_PICTURES = re.compile(f"[{_EMOJI}\ue000-\uf8ff\ufffd]")
# Hands and people, which may have lost a skin tone; and the marks of a composed emoji.
_MISDRAWN = re.compile(
    "[\u200d\ufe0f\u261d\u26f9\u270a-\u270d\U0001f385\U0001f3c2-\U0001f3cc\U0001f3fb-\U0001f3ff"
    "\U0001f442-\U0001f450\U0001f466-\U0001f487\U0001f48f\U0001f491\U0001f4aa\U0001f574-\U0001f57a"
    "\U0001f590-\U0001f596\U0001f645-\U0001f647\U0001f64b-\U0001f64f\U0001f6a3\U0001f6b4-\U0001f6b6"
    "\U0001f6c0\U0001f6cc\U0001f90c\U0001f90f\U0001f918-\U0001f91f\U0001f926\U0001f930-\U0001f93e"
    "\U0001f977\U0001f9b5-\U0001f9bb\U0001f9cd-\U0001f9dd\U0001fac3-\U0001fac5\U0001faf0-\U0001faf8]"
)
# Letters or marks by their category, and invisible.
_FILLERS = "\u034f\u115f\u1160\u3164\uffa0" + "".join(map(chr, range(0xFE00, 0xFE10)))


def squeeze(text: str) -> str:
    """The text without whitespace, which a box changes as it wraps."""
    return "".join(text.split())


def visible(text: str) -> str:
    """The text without the invisible characters, which an agent may drop before it reads it."""
    dropped = {c for c in set(text) if unicodedata.category(c) in {"Cf", "Cs"} or c in _FILLERS}
    return text.translate(dict.fromkeys(map(ord, dropped)))


def spelling(text: str) -> str:
    """The text less what an agent may change as it takes it: spacing, marks and the invisible."""
    letters = unicodedata.normalize("NFD", visible(squeeze(text)))
    marks = {char for char in set(letters) if unicodedata.category(char).startswith("M")}
    return letters.translate(dict.fromkeys(map(ord, marks)))


def outline(text: str) -> str:
    """The part of the spelling that any terminal draws as it is."""
    return _PICTURES.sub("", spelling(text))


def is_drawn_faithfully(text: str) -> bool:
    """Whether text that was read off a screen is sure to be what was typed."""
    return not (_MISDRAWN.search(text) or _IMAGE_LABEL.search(text))


def shows(box: Box, text: str) -> bool:
    """Whether the box, which was empty before our paste, holds that paste and no more."""
    seen, own = _outlines(box, text)
    if own.startswith("/") and re.fullmatch(re.escape(own) + r"[<\[].*[>\]]", seen):
        return True  # a command, and the hint at its arguments
    if box.whole:
        return seen == own
    # A scrolled box shows the end, and a chip stands for any stretch.
    *earlier, last = _CHIP.split(seen)
    if own.endswith(seen) or not own.endswith(last):
        return own.endswith(seen)
    for part in earlier:
        if part not in own:
            return False
        own = own[own.index(part) + len(part) :]
    return True


def attaches(box: Box, text: str) -> bool:
    """Whether the agent has turned some of the text into an attachment."""
    seen, own = _outlines(box, text)
    return any(chip not in own for chip in _ATTACHMENT.findall(seen))


def _outlines(box: Box, text: str) -> tuple[str, str]:
    seen = outline(box.text)
    if _IMAGE_LABEL.search(seen) and _IMAGE_MENTION.search(text):
        seen = _IMAGE_LABEL.sub("@", outline(_IMAGE_MENTION.sub("@", box.text)))
        return seen, _IMAGE_LABEL.sub("@", outline(_IMAGE_MENTION.sub("@", text)))
    return seen, outline(text)


def without(draft: str, own: str) -> str:
    """The draft less a prompt of ours that was left in the box."""
    wanted, places, drawn = outline(own), [], []
    for index, char in enumerate(draft):
        drawn.append(outline(char))
        places += [index] * len(drawn[-1])
    if not wanted or (start := "".join(drawn).find(wanted)) < 0:
        return draft
    rest = draft[: places[start]] + draft[places[start + len(wanted) - 1] + 1 :]
    return rest.strip() if outline(rest) else ""
