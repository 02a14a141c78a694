"""The two kinds of preference, and a guess from the words where no model has said which."""

import re
from typing import Literal

from nezuban_memory.archive.terms import fold

# A way of working says how to answer or work with the person, whatever the task.
Kind = Literal["taste", "way"]

_CATEGORIES = r"""
    communicat|workflow|working|work.?style|interaction|respons|repl(y|ies)|answer|collaborat
    |進め方|やり方|働き方|伝え方|話し方|コミュニケーション|やり[取と]り|報告|返答|回答|応答
"""
_WORDS = r"""
    \b(answers?|repl(y|ies)|responses?|explanations?|explain\w*|conclusions?|preambles?|summar\w+
    |apolog\w+|emojis?|bullet|concise\w*|verbose|terse|jargon|flattery|updates|permission
    |approval|confirm\w*|ask(s|ed|ing)?|told|assistant|agent|commit(s|ting)?|push(es|ed|ing)?
    |prs?|pull\ requests?|check(s|ing)?\ (in|with))\b
    |\bbefore\ (you\ )?(merg|deploy|delet|edit|chang|implement|cod|start|run)
    |結論|前置き|返答|回答|返事|応答|報告|説明(?!書)|要点|要約|簡潔|手短|箇条書き|絵文字|敬語|タメ口
    |専門用語|謝罪|お世辞|確認|許可|承認|相談|勝手に|無断|答え|アシスタント|エージェント
    |コミット|プッシュ|プルリク|(聞|尋ね|教え|見せ|知らせ)い?て(ほしい|欲しい|から)
    |(マージ|デプロイ|削除|変更|実装|着手|実行)(する|の)?前
"""


def guess_kind(text: str, category: str) -> Kind:
    flags = re.VERBOSE | re.ASCII  # so that "push" is a word of its own in Japanese text too
    told = re.search(_CATEGORIES, fold(category), flags) or re.search(_WORDS, fold(text), flags)
    return "way" if told else "taste"
