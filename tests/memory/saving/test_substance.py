"""A note counts as saved only if it has content."""

import gzip
import random

import pytest

from nezuban_memory.saving.notes import NoteKind, inspect_note, store_note
from nezuban_memory.strata.sections import ALL_HEADINGS
from tests.memory.talk import KEY, NOW, list_strata

FRONT = "---\ndate: 2027-01-10\ntitle: Handover\ntags: [kiln]\n---\n"


def outline(form="## {}", under="", language="en"):
    headings = (form.format(names[language]) for names in ALL_HEADINGS.values())
    return "".join(f"{heading}\n{under}\n" for heading in headings)


HOLLOW = [
    outline(),
    "# 申し送り\n" + outline(language="ja"),
    FRONT,
    FRONT + "# Handover\n" + outline(),
    "# We chose celadon\n## Mood\n### Kiln\n##\n",
    "Handover\n========\n\nMood\n----\n" + outline("{}\n---"),
    "**Handover**\n" + outline("**{}**"),
    *(outline(form) for form in ("{}:", "{}", "1. {}", "- **{}:**", "<h2>{}</h2>", "{}: none")),
    outline("【{}】", "・", "ja"),
    *(
        outline(under=under)
        for under in (
            *("-", "- [ ]", "1.", "* * *", "---", "...", "> ", "\u3000\u200b", "<br>", "```\n```"),
            *(
                "<!-- fill\nthis in -->",
                "| id | why |\n|---|---|\n| | |",
                "(goal, state, next step)",
            ),
            *("none", "- None.", "_(none)_", "N/A", "- TBD", "- None yet (nothing new)", "(empty)"),
            *(
                "なし",
                "- 特になし。",
                "（なし）",
                "・未定",
                "- **Goal:**\n- Next step: TBD",
                "目的：",
            ),
            "※ Where you stand today. It may be overturned tomorrow.",
        )
    ),
    "# Handover\nDate: 2027-01-10\n" + outline(),
    f"```markdown\n{FRONT}{outline()}```\n",
    f"```\n{outline()}```",
    "# 申し送り\n2026年12月29日（火）\n## 決めたこと\n- （ここに記入）\n## やること\n- ー",
    "## Rules\nnone\n## Rut forecast\nNOTHING",
]
NOTHING = [
    "# NOTHING",
    "# Handover\n\nNOTHING\n",
    FRONT + "# 申し送り\n## やること\n- 不要\n",
    outline(under="Nothing."),
    "```\nNOTHING\n```",
    "NOTHING\n---\n<!-- no news -->",
]
REAL = [
    *(
        outline() + line
        for line in (
            *(
                "窯",
                "1260",
                "- [ ] buy clay",
                "**Use celadon**",
                "■釉薬を買う",
                "```sh\n# fire\n```",
            ),
            *(
                "None of the pots cracked",
                "None — we fire on Friday",
                "- Goal: fire it",
                "問題なし",
            ),
            *("Notes, mostly on celadon", "| pot |\n|---|\n| bowl |", "use celadon\n---"),
        )
    ),
    "## Rules\n- Never push to main\n## To do\n- none",
    "## 済んだこと\n- c3",
    "- 締切: 2027-01-15",
    "- `<!--` を消す\n## やること\n- 金曜にデプロイ",
    "<!-- never closed\n- fire the kiln",
    "## Closed\n- c3: n/a",
    "The plan is agreed.\n---",
    "NOTHING\n\nExcept that the kiln is cracked.",
    "\x1b[31mred\x1b[0m clay",
    "the kiln is cracked" + "\0" * 4000,
    "窯\ufffdを直す",
]
BINARY = [
    bytes(500),
    bytes(range(256)),
    b"\x00\x01\x02\xff\xfe",
    b"\x89PNG\r\n\x1a\n" + bytes(64),
    gzip.compress(b"the kiln " * 50, mtime=0),
    b"\xff\xfe" + random.Random(0).randbytes(400),
    *(random.Random(seed).randbytes(300) for seed in range(20)),
]


def put(folder, data):
    path = folder.inbox / "n-1.md"
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return path


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        *((text, NoteKind.ABSENT) for text in HOLLOW),
        *((text, NoteKind.NOTHING) for text in NOTHING),
        *((text, NoteKind.TEXT) for text in REAL),
    ],
    ids=lambda value: ascii(value[-30:]) if isinstance(value, str) else value.value,
)
def test_a_note_is_judged_by_its_content_however_it_is_encoded(folder, text, kind):
    for encoding in ("utf-8-sig", "utf-16"):
        assert inspect_note(put(folder, text.replace("\n", "\r\n").encode(encoding))) is kind
    path = put(folder, text)
    assert inspect_note(path) is kind

    store_note(folder, path, NOW, "late")

    assert len(list_strata(folder)) == (kind is NoteKind.TEXT)
    assert not path.exists()


@pytest.mark.parametrize("data", BINARY, ids=range(len(BINARY)))
def test_binary_bytes_are_no_note_and_are_set_aside_whole(folder, data):
    path = put(folder, data)
    assert inspect_note(path) is NoteKind.ABSENT

    assert store_note(folder, path, NOW, "partial") is None

    assert [each.read_bytes() for each in folder.restarts.iterdir()] == [data]
    assert not path.exists()


def test_the_words_of_a_hollow_note_are_set_aside_once_without_secrets(folder):
    for text in (outline(), "NOTHING", *[f"# We chose celadon\n<!-- {KEY} -->"] * 2):
        store_note(folder, put(folder, text), NOW)

    (kept,) = folder.restarts.iterdir()
    assert kept.name == "n-1-hollow.md"
    assert "We chose celadon" in kept.read_text()
    assert KEY not in kept.read_text()


def test_front_matter_alone_is_no_save_but_its_own_fields_are_kept(folder):
    path = put(folder, "---\nsummary: the kiln\n---\n" + outline())
    assert inspect_note(path) is NoteKind.ABSENT

    assert "summary: the kiln" in store_note(folder, path, NOW, "late").read_text()


def test_the_headings_of_the_persons_own_prompt_are_no_content(folder):
    path = put(folder, "Kiln log\n(what was fired)\n\n気分\n")
    assert inspect_note(path) is NoteKind.TEXT

    prompt = """flush = 'Write {note} with "Kiln log" (what was fired) and 「気分」.'"""
    folder.prompts_file.write_text(prompt, encoding="utf-8")

    assert inspect_note(path) is NoteKind.ABSENT
    assert store_note(folder, path, NOW) is None
