"""Seeded messages as people really send them, for the delivery benchmark and the soak.

A message depends only on the seed, its number and the folder, so one can be replayed alone. Each
is harmless as a shell command, names only files that `furnish` made, and scripts no stub.
"""

import random
import string
import struct
import unicodedata
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

FILE_CONTENT = "contents-of-a-mentioned-file"  # in every file, and in no message
TEXT_FILES = ("notes.txt", "src/kiln.py", "メモ.txt", "Glazefile", "../outside.txt")
IMAGE = "photo.png"

ENGLISH = (
    "please look at the kiln schedule again",
    "that glaze came out too pale",
    "could you rename the helper and tidy its callers",
    "nice, the second batch looks right",
    "why does the parser drop the last row",
    "let's keep the old format for now",
    "I'm on the train, so answer briefly",
    'the label should say "bisque", not "biscuit"',
)
JAPANESE = (
    "窯の温度をもう一度確認して",
    "ありがとう、だいぶ良くなった",
    "昨日のバグ、まだ直ってないみたい",
    "データベースのバックアップはどうなってる",
    "あとでプルリクエストを見ておくね",
    "いま電車なので、結論だけ教えて",
)
JAPANESE_FORMS = (
    "了解です。　次は「釉薬」の件を、お願いします！",
    "　字下げした段落です。（全角の括弧）と【見出し】も…",
    "ﾃﾞｰﾀﾍﾞｰｽのﾊﾞｯｸｱｯﾌﾟをお願い｡",
    unicodedata.normalize("NFD", "がぎぐげご、パピプペポのファイルが消えた"),
    unicodedata.normalize("NFD", "バグだ"),
    "ＡＢＣ１２３を半角に直して〜",
    "①は済み、②は㈱の件。𠮷田さんと葛\U000e0100城さんに連絡",
    "(´・ω・`) だめだった ¯\\_(ツ)_/¯",
    "／ヘルプ　！確認　＠メモ　＃見出し",
    "※注意：５℃→３０℃、±２％",
)
EMOJI = (
    "👍",
    "👍🏽",
    "🙏🏻🙇🏿\u200d♀\ufe0f",
    "👨\u200d👩\u200d👧\u200d👦",
    "🧑🏽\u200d💻",
    "🇯🇵",
    "🇧🇷🇨🇦",
    "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
    "1\ufe0f\u20e3",
    "#\ufe0f\u20e3",
    "❤\ufe0f",
    "☺\ufe0e",
    "🏳\ufe0f\u200d🌈",
    "❤\ufe0f\u200d🔥",
    "🫠🩷",
    "⚠\ufe0f✅🎉",
)
SCRIPTS = (
    unicodedata.normalize("NFD", "the café's résumé is naïve"),
    unicodedata.normalize("NFD", "Tiếng Việt rất đẹp"),
    unicodedata.normalize("NFD", "한글 파일 이름"),
    "가마 온도를 확인해 주세요",
    "कृपया भट्ठी का तापमान जाँचें",
    "ช่วยตรวจสอบอุณหภูมิเตาด้วย",
    "مَرْحَبًا، تحقق من الفرن",
    "שָׁלוֹם עולם",
    "проверь печь, 请检查窑温, έλεγξε",
    "x\u0304 and a\u0323\u0301\u0302 are means",
)
INVISIBLE = (
    *("\u200b", "\ufeff", "\u00a0", "\u200e", "\u200f"),
    *("\u202a\u202c", "\u2066\u2069", "\u00ad", "\u2060", "\u200c"),
)
CODE = (
    "def fire(kiln):\n    if kiln.cold:\n        return None\n    return kiln.heat * 2",
    'func fire() {\n\tif cold {\n\t\treturn\n\t}\n\tlog("hot")\n}',
    "glaze:\n\techo mixing\n\techo done",
    "```js\nconst cone = (n) => `cone ${n}`;\n```",
    "name\tcone\tcolour\nshino\t10\twhite\n天目\t9\t黒",
    "    indented = True\n    again = False",
    "kiln:\n  cones:\n    - 6\n    - 10  # hot",
    '@cache\ndef cone(n):\n    return {"n": n, "path": "a\\\\b\\n"}',
    '<div class="kiln">\n  <b>hot</b> &amp; dry\n</div>',
    "-  cone = 6\n+  cone = 10\n@@ -1 +1 @@",
)
URLS = (
    "https://example.com/kiln?cone=6&fast=1#top",
    "http://kiln.example:8080/",
    "https://example.com/@potter/posts",
    "https://example.org/wiki/%E7%AA%AF_(陶芸)",
    "potter@example.com",
)
ENDINGS = (
    *(":80", ":100", ":smile", ":+1", ":tada:", ":)", "$HOME", "$KILN", "$5", "${cone}"),
    *("@potter", "@", "@no", "#12", "/help", "\\n", "C:\\", "--", "..."),
)
SHORT = (
    *("2", "y", "?", "exit", "1", "n", "quit", "0", "ok", "はい", "。", "👍🏽", "!", "/", ":q"),
    *("/clear", "!echo hello", "# 見出し", "q", "$"),
)
MARKS = (*string.punctuation, *"。、！？「」（）・…〜ー＠／")
LINE_COUNTS = (2, 3, 4, 5, 8, 12, 25, 60, 150, 300)
LINE_LENGTHS = (119, 240, 500, 799, 801, 1001, 2500, 6000)
MENTIONS = (
    "have a look at @{path} please",
    "これを見て。@{path} を",
    "@{path} は何のファイル？",
    "what is in @{path}",
    "確認して　@{path}　お願い",
    "compare (@{path}) with @notes.txt, then tell me.",
    "二つ目の行に\n@{path}\nがあります",
)


@dataclass(frozen=True)
class Message:
    number: int
    kind: str
    text: str


@dataclass(frozen=True)
class _Draw:
    """What one message is made from. `turn` counts the earlier messages of its kind."""

    seed: int | str
    turn: int
    random: random.Random
    work: Path

    def deal(self, options: Sequence, deck: str = ""):
        """Goes through all the options, in an order set by the seed, before it repeats one."""
        order = random.Random(f"{self.seed}-{deck}").sample(options, len(options))
        return order[self.turn % len(order)]

    def sentence(self) -> str:
        return self.random.choice(self.random.choice((ENGLISH, JAPANESE)))

    def around(self, piece: str) -> str:
        """The piece before, between or after words."""
        gap = self.random.choice(("", " "))
        first, second = self.sentence(), self.sentence()
        return gap.join(
            self.random.choice(([piece, first], [first, piece, second], [first, piece]))
        )

    def files(self) -> list[str]:
        return [*TEXT_FILES, str(self.work / "notes.txt"), str(self.work.parent / "outside.txt")]


def _punctuation(draw: _Draw) -> str:
    before, after = (draw.random.choice(("", " ")) for _ in range(2))
    return draw.deal(MARKS, "start") + before + draw.sentence() + after + draw.deal(MARKS, "end")


def _invisible(draw: _Draw) -> str:
    return draw.around(draw.deal(INVISIBLE))


def _code(draw: _Draw) -> str:
    return draw.random.choice(("", f"{draw.sentence()}:\n")) + draw.deal(CODE)


def _mention(draw: _Draw) -> str:
    return draw.deal(MENTIONS).format(path=draw.deal([*draw.files(), IMAGE, "src/"], "file"))


def _path(draw: _Draw) -> str:
    image, file = draw.work / IMAGE, draw.random.choice(draw.files())
    forms = (f"{image}", IMAGE, f"これを見て {image}", f"'{image}'", file, f"{file}:12 が変です")
    return draw.deal(forms)


def _long_line(draw: _Draw) -> str:
    length, gap = draw.deal(LINE_LENGTHS), draw.random.choice((". ", "。", ""))
    return gap.join(draw.sentence() for _ in range(length // 10))[:length]


def _lines(draw: _Draw) -> str:
    def line(number: int) -> str:
        words = draw.sentence()
        forms = (
            words,
            f"- {words}",
            f"{number}. {words}",
            f"  {words} {draw.random.choice(EMOJI)}",
        )
        return draw.random.choice(forms)

    return "\n".join(line(number + 1) for number in range(draw.deal(LINE_COUNTS)))


def _blank_lines(draw: _Draw) -> str:
    forms = ("{}\n\n{}", "\n{}\n{}\n", "{}\n\n\n\n{}\n\n", "{}  \n \n{}", "  {}\n　\n{}  ")
    return draw.deal(forms).format(draw.sentence(), draw.sentence())


_MAKERS: dict[str, Callable[[_Draw], str]] = {
    "punctuation": _punctuation,
    "emoji": lambda draw: draw.around(draw.deal(EMOJI)),
    "japanese": lambda draw: draw.deal(JAPANESE_FORMS),
    "script": lambda draw: draw.deal(SCRIPTS),
    "invisible": _invisible,
    "code": _code,
    "mention": _mention,
    "path": _path,
    "url": lambda draw: draw.around(f" {draw.deal(URLS)} ").strip(),
    "ending": lambda draw: f"{draw.sentence()} {draw.deal(ENDINGS)}",
    "short": lambda draw: draw.deal(SHORT),
    "long line": _long_line,
    "lines": _lines,
    "blank lines": _blank_lines,
}
KINDS = tuple(_MAKERS)
# Each kind once, and then more of those with many forms. Eight rounds hold every mark at each end.
_ROUND = (
    *KINDS,
    *("punctuation", "emoji", "punctuation", "ending", "punctuation", "short"),
    *("punctuation", "mention", "punctuation", "lines", "japanese"),
)


def message(seed: int | str, number: int, work: Path) -> Message:
    """Numbers start at 1. `work` is the agent's folder."""
    rounds, place = divmod(number - 1, len(_ROUND))
    kind = _ROUND[place]
    turn = rounds * _ROUND.count(kind) + _ROUND[:place].count(kind)
    draw = _Draw(seed, turn, random.Random(f"{seed}-{number}"), work)
    return Message(number, kind, _MAKERS[kind](draw))


def furnish(work: Path) -> None:
    """Make the files that messages name. One of them lies in the folder above."""
    # An agent lists a folder that is mentioned, so that one holds the words in a file's name too.
    for name in (*TEXT_FILES, f"src/{FILE_CONTENT}"):
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text(f"# {FILE_CONTENT}\n", encoding="utf-8")
    (work / IMAGE).write_bytes(_black_png(8))


def _black_png(side: int) -> bytes:
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(bytes((1 + 3 * side) * side)),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
