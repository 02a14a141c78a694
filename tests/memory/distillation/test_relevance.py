"""Which tastes come with a prompt. The expected ones are model-labelled."""

import pytest

from nezuban_memory.distillation.preferences import list_preferences
from nezuban_memory.distillation.prompt_background import prompt_background
from tests.memory.distillation.days import know

REAL_DB = "テストでは実DBを使うのが好き"
TASTES = (
    *(REAL_DB, "実際のデータベースで確認したい", "実装より先に設計を固めるのが好き", "猫が好き"),
    *("冷たいうどんが好き", "コーヒーはブラック派", "釣りが好き", "パンが好き", "本が好き"),
    *("静かな場所で作業するのが好き", "辛いものが苦手", "温泉旅行が好き", "木の実が好き"),
    *("Likes to run tests in parallel", "Likes green tea", "Likes short commit messages"),
    *("Prefers Postgres for new projects", "Hates it when the build is broken", "Likes C++"),
)
NOTHING = (
    *("割引の計算を実装して", "テストして", "テストを実行して", "PR出して", "コミットしてpushして"),
    *("このバグを修正して確認して", "ありがとう、続けてください", "パンダの画像を追加", "はい"),
    *("日本の祝日を3本のファイルに", "実は困っている", "コンテストの準備", "子猫舎", "実行"),
    *("run the tests", "Running tests again, please", "fix the build and commit", "what is it?"),
    *("create a new project", "show the error message", "ok", '" OR *', "👍", "it is"),
)
SOMETHING = {
    "DBのテストを書いて": REAL_DB,
    "猫の写真を探して": "猫が好き",
    "お昼はうどんにしようかな": "冷たいうどんが好き",
    "アイスコーヒーを淹れた": "コーヒーはブラック派",
    "週末は釣りに行く": "釣りが好き",
    "ﾊﾟﾝを焼いた": "パンが好き",
    "辛いカレーの店": "辛いものが苦手",
    "温泉に行きたい": "温泉旅行が好き",
    "More teas?": "Likes green tea",
    "write the commit message": "Likes short commit messages",
    "Postgresのテストして": "Prefers Postgres for new projects",
    "port it to C++": "Likes C++",
}


def test_nothing_comes_on_a_weak_match(folder):
    know(folder, *TASTES)
    assert {p: found for p in NOTHING if (found := prompt_background(folder, p))} == {}


@pytest.mark.parametrize(("prompt", "taste"), SOMETHING.items())
def test_a_taste_comes_with_its_subject(folder, prompt, taste):
    know(folder, *TASTES)
    lines = prompt_background(folder, prompt).splitlines()
    assert [line for line in lines if line.startswith("- ")] == [f"- {taste} (low)"]


def test_a_search_by_hand_still_takes_any_word(folder):
    know(folder, *TASTES)
    assert [each.text for each in list_preferences(folder, "テスト")] == [REAL_DB]
