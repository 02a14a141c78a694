import re
from pathlib import Path

import pytest

from nezuban_common.translations import LANGUAGES, load_texts

ROOT = Path(__file__).parents[2]
PLACEHOLDER = re.compile(r"(?<!\{)\{\w+(?::[^{}]*)?\}")  # doubled braces are text
FOLDERS = sorted(
    {
        file.parent
        for package in ("common", "memory", "service", "supervisor")
        for language in LANGUAGES
        for file in (ROOT / package).rglob(f"{language}.toml")
    }
)


def placeholders(texts):
    return {key: set(PLACEHOLDER.findall(text)) for key, text in texts.items()}


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: str(folder.relative_to(ROOT)))
def test_both_languages_have_the_same_keys_and_placeholders(folder):
    english, japanese = (load_texts(language, folder) for language in LANGUAGES)

    assert english
    assert placeholders(english) == placeholders(japanese)


@pytest.mark.parametrize("tree", ["memory", "service/nezuban/console"])
def test_folders_that_are_loaded_together_share_no_key(tree):
    folders = [folder for folder in FOLDERS if folder.is_relative_to(ROOT / tree)]

    assert len(folders) > 1
    assert len(load_texts("en", *folders)) == sum(len(load_texts("en", f)) for f in folders)


def test_a_text_under_a_table_has_a_dotted_key(tmp_path):
    (tmp_path / "ja.toml").write_text('top = "上"\n[menu]\nsave = "保存"', encoding="utf-8")

    assert load_texts("ja", tmp_path) == {"top": "上", "menu.save": "保存"}
