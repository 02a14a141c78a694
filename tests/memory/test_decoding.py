import pytest

from nezuban_memory.files import as_text
from nezuban_memory.prompts.templates import built_in

WITH_BOM = ["utf-8-sig", "utf-16", "utf-32"]
CONFIG = 'language = "ja"\n[residents.main]  # {}\nagent = "claude"\n'
ENGLISH = [
    *("", "a", "\n", "NOTHING", "\x1b[1m> \x1b[0m"),
    *("£5", "20°C", "“hi”", "uma ação", "Zoë’s café — open\n"),
    "\n".join(built_in("en").values()),
]
JAPANESE = [
    *("あ", "テスト", "鍋の記憶", "# 地層\n鍋の記憶\n"),
    *map(CONFIG.format, ("試す", "止めました", "ペルソナ")),
    "\n".join(built_in("ja").values()).replace("〜", "-"),  # Shift_JIS has another wave dash
]


def cases(texts, encodings):
    return [
        pytest.param(text, encoding, id=f"{encoding}-{text[-30:]!a}")
        for text in texts
        for encoding in encodings
    ]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *cases(ENGLISH, ["utf-8", *WITH_BOM, "utf-16-le", "utf-16-be", "cp1252"]),
        *cases(["€"], ["utf-8", *WITH_BOM, "cp1252"]),
        *cases(JAPANESE, ["utf-8", *WITH_BOM, "cp932", "euc_jp"]),
        *cases(JAPANESE[3:], ["utf-16-le", "utf-16-be"]),
    ],
)
def test_short_and_long_text_opens_in_each_supported_encoding(text, encoding):
    for newline in ("\n", "\r\n"):
        assert as_text(text.replace("\n", newline).encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932"])
def test_a_long_note_that_is_cut_inside_a_character_loses_only_that_one(encoding):
    text = JAPANESE[-1]

    assert as_text(f"{text}鍋".encode(encoding)[:-1]) == f"{text}\ufffd"
