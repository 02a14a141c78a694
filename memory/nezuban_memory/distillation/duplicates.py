"""Tell whether two instructions say the same, in English or Japanese, without a model.

Each is reduced to its content words, and the part that each word plays. Where the two differ in
any of these they count as different: to say a thing twice costs less than to lose it.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

from nezuban_memory.archive.terms import fold

_Meaning = dict[str, list[str]]  # the words of each part: plain, negated, "before" and so on

_REWORDINGS = (
    (r"n['’]t\b|\bcannot\b", " not"),
    (r"['’]s\b", ""),
    (r"\b(?:instead of|rather than)\b", " not "),
    (r"\b(prefers? .+) over\b", r"\1 not"),
    (r"\bprior to\b", "before"),
    (r"\bpull request|プルリク(?:エスト)?", "pr"),
    (
        r"\bcheck(?:s|ing)? (?:in )?with\b|\b(?:ask(?:s|ed|ing)? for|gets?) (?=conf|perm|appr)",
        " ask ",
    ),
    (r"\b(?:confirm(?:s|ed|ing|ation)?|permission|approval)\b", "ask"),
    (r"\b(?:not|never|no) (.+) without (.+)", r"\2 before \1"),
    (r"\b(?:repl(?:y|ies)|respon(?:d|ds|se|ses))\b", "answer"),
    (r"\b(?:brief|briefly|concise|concisely|terse)\b", "short"),
    (r"\b(?:keeps?|kept) (?=(?:.+ )?(?:short|small|simple)$)", ""),
    (r"\bjust\b", "only"),
    ("プッシュ", "push"),
    ("コミット", "commit"),
    ("マージ", "merge"),
    ("(?:確認|許可|承認)(?:を(?:取|と|求め|得)[るっり]?)?|聞[いく]|尋ね", "確認"),
    ("(?:勝手に|無断で|確認(?:なし[でに]|せずに?))(.+?)(?:しない|するな|しません)", r"\1前に確認"),
    ("返答|返事|応答|答え", "回答"),
    ("簡潔[にな]?|手短[にな]?|短[くい]", " short "),
    ("のみ|だけ", " only "),
    ("(?<=[うくすつむる])な$", "ない"),
    ("必ず|常に|いつも|毎回|絶対に?|本人|ユーザー?|私|一度|好[きむみ]|望[むん]|希望|欲しい", " "),
    ("使[ういっわ]|使用|書[くいきか]|伝え|述べ", " "),
    (
        "なし|禁止|不要|嫌[いう]|苦手|避け|やめ|いらない|要らない|ではなく|じゃなく|より|ません",
        "ない",
    ),
    ("(?<=[せわ ])ずに?", "ない"),
)
_FILLERS = """
a an the i me my you your they them their it its person user agent assistant please always ever
be is are being been do does should must would will to of for in on at with and that when
want wants like likes prefer prefers expect expects use uses using used give gives given
write writes written writing make makes sure
"""
_NEGATIONS = "not no never without avoid avoids dislike dislikes hate hates stop"
_PARTS = "before after from into than until unless if except"
# Kana that only join or end words. Any other run of kana is content.
_GRAMMAR = """
してください ください してほしい ほしい もらいたい もらう ように される され すること こと もの
します ます です である いる する して した し せ たい の は が を に で と も へ て る だ ね
"""
_WORD = (
    r"ない|(?:(?!ない)[ぁ-ゖ])+|[ァ-ヺー]+|前(?=[にはの])|後(?=[にはでの])|[a-z\d_+#]+|[<>=≤≥]"
    r"|[^\W\d_ぁ-ヺa-z]+?(?=[前後][にはでの]|[\W\d_ぁ-ヺa-z]|$)"  # kanji, or another script
)
_FREE_ORDER = 3  # more words can pair up in two ways: "answers in Japanese, comments in English"


def is_among(text: str, others: Iterable[str]) -> bool:
    """Whether one of the others, or one sentence of it, says the same as the text."""
    return any(
        _same(text, part) for other in others for part in (other, *_sentences(other)) if part
    )


def _sentences(text: str) -> list[str]:
    return [part.strip() for part in re.split(r"[.!](?:\s|$)|[。！\n]", text)]


def _same(first: str, second: str) -> bool:
    ours, theirs = _meaning(first), _meaning(second)
    if not ours or ours == theirs:
        return bool(ours) or fold(first).strip() == fold(second).strip()
    directed = any(
        re.search(r"\b(?:prefers? \w.* to)\b|から|を.+[にへ]", fold(t)) for t in (first, second)
    )
    return (
        not directed
        and all(len(words) <= _FREE_ORDER for words in ours.values())
        and _unordered(ours) == _unordered(theirs)
    )


def _unordered(meaning: _Meaning) -> _Meaning:
    return {part: sorted(words) for part, words in meaning.items()}


def _meaning(text: str) -> _Meaning:
    meaning: _Meaning = defaultdict(list)
    for clause in re.split(r"[,;:、。!]|\.(?:\s|$)", fold(text)):
        plain = clause.strip()
        for pattern, replacement in _REWORDINGS:
            plain = re.sub(pattern, replacement, plain, flags=re.ASCII)
        for part, word in _clause(re.findall(_WORD, plain)):
            if word not in meaning[part][-1:]:
                meaning[part].append(word)
    # "Answer" adds nothing to "only the conclusion", and "first" nothing to "ask".
    for implied, by in (("answer", "only"), ("回答", "only"), ("first", "ask")):
        if {implied, by} <= set(meaning.get("", ())):
            meaning[""].remove(implied)
    return dict(meaning)


def _clause(tokens: list[str]) -> list[tuple[str, str]]:
    """English marks the words that follow, and Japanese those that came before."""
    marked: list[tuple[str, str]] = []
    pending: list[tuple[str, str]] = []
    part = ""
    for token in tokens:
        if token in {"ない", "前", "後"}:
            marked += [(token, word) for _, word in pending] or [(token, token)]
            pending = []
        elif token in _NEGATIONS.split():
            part += " not"
        elif token in _PARTS.split():
            part += f" {token}"
            pending.append((part, ""))
        elif not (token in _FILLERS.split() or _is_grammar(token)):
            pending.append((part, _stem(token)))
    return marked + pending


def _is_grammar(token: str) -> bool:
    return len(token) < 20 and bool(re.fullmatch(f"(?:{'|'.join(_GRAMMAR.split())})+", token))


def _stem(word: str) -> str:
    if len(word) <= 3 or not word.isascii():
        return word.removesuffix("ー") if word != "prs" else "pr"
    stem = re.sub(r"(?:ing|ed|(?<!s)s)$", "", word).removesuffix("e")
    return re.sub(r"([a-z])\1$", r"\1", stem)
