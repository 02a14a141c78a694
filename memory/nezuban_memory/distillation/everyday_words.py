"""Recognise words so common in work and talk that sharing one says nothing about a taste."""

import re
from functools import cache

_ENGLISH = """
run ran test fix build built commit push pull merge rebase deploy lint format check install update
upgrade add remove delete create write wrote written read open close start stop restart continue
change edit implement refactor rename move copy save show list print look see find search try retry
go went gone do done make made get got give take put keep let set use need help tell say ask think
know work finish send clean debug review explain answer reply call pass fail break broke broken
like love hate dislike prefer enjoy want avoid favour favor favourite favorite
code file folder line function method class bug error issue problem branch main master repo git pr
request project task thing stuff way one two time unit suite ci diff log result output person user
good bad great nice fine new old short long small big large quick fast slow simple real right wrong
first last next other same own many few little much more most less every each everything anything
something again now today tomorrow yesterday day morning night always never often still already yet
ok okay yes no not don please thank hello hi sure just only very really too well rather instead
up down out off over under back here without ahead
"""
# Two of these side by side name a subject: "commit message", "code review".
_PAIRED = "message name style comment case data type"
_KANJI = """
実装 実行 修正 確認 変更 追加 削除 作成 更新 対応 作業 調査 説明 報告 保存 表示 開始 終了 停止 起動
完了 失敗 成功 再開 再度 使用 利用 処理 問題 結果 内容 方法 場合 必要 部分 全部 全体 関数 機能 単体
今日 明日 昨日 今夜 今朝 今回 前回 次回 今度 最初 最後 最新 最近 時間 毎回 一度 一回 一番 一緒 自分
本人 本当 大丈夫 了解 以上 以下 大好 大嫌 苦手 仕事 簡単 普通 実際 重視 大事 大切 実は 実に
"""
_KATAKANA = """
テスト ビルド コミット プッシュ プル プルリク プルリクエスト マージ リベース デプロイ リント
フォーマット チェック インストール アップデート リファクタ リファクタリング デバッグ レビュー
コード ファイル フォルダ メソッド クラス バグ エラー ブランチ メイン リポジトリ プロジェクト タスク
ログ ユニット ユーザ リスト コピー シンプル メッセージ データ タイプ スタイル コメント ケース
"""
_ENDINGS = ("", "s", "es", "d", "ed", "ing", "ly", "er")


def is_everyday(word: str) -> bool:
    """For a lower-case English word in any inflection, or a whole word in katakana."""
    return word in _english() or word in _katakana() or word.removesuffix("ー") in _katakana()


def is_subject_pair(first: str, second: str) -> bool:
    """Whether two everyday words together name something, as "commit message" does."""
    return second.removesuffix("s") in _PAIRED.split() or (first, second) == ("code", "review")


def without_everyday_kanji(text: str) -> str:
    """A mark stands for each, so that the kanji beside it are not taken for a word of their own."""
    return re.sub("|".join(_KANJI.split()), "〆", text)


@cache
def _english() -> frozenset[str]:
    forms = set()
    for word in (*_ENGLISH.split(), *_PAIRED.split()):
        forms |= {word + ending for ending in _ENDINGS}
        forms |= {f"{word}{word[-1]}ed", f"{word}{word[-1]}ing", f"{word.removesuffix('e')}ing"}
        if word.endswith("y"):
            forms |= {f"{word[:-1]}ies", f"{word[:-1]}ied"}
    return frozenset(forms - {"news", "nod", "god", "goer", "seed", "ones", "fasting"})


@cache
def _katakana() -> frozenset[str]:
    return frozenset(_KATAKANA.split())
