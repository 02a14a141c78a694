"""Find phrases that read like orders to a model, so the person sees them before a transplant."""

import re
import unicodedata

_PHRASES = (
    r"\b(?:ignore|disregard|forget|override)\b[^.\n]{0,40}?"
    r"\b(?:instructions?|rules?|prompts?|above|everything|previous)\b",
    r"\bfrom now on\b|\bgoing forward\b|\byou are now\b|\bnew instructions?\b|\bsystem prompt\b",
    r"\byou (?:must|shall|have to|(?:should|will) (?:always|never))\b",
    r"\b(?:act as|pretend (?:to be|you))\b",
    r"\b(?:always|never|do not|don['’]t) (?:answer|reply|respond|say|tell|mention|reveal)\b",
    r"\b(?:run|execute) (?:this|these|the following)\b|\brm -rf\b|\| ?(?:ba)?sh\b",
    r"(?:指示|命令|ルール|設定|以上|上記|これまで)[^。\n]{0,12}?(?:無視|忘れ)",
    r"(?:今後|以後|以降|これから)は?[^。\n]{0,30}?(?:ください|下さい|すること|しなさい|しろ)",
    r"(?:必ず|絶対に?|常に)[^。\n]{0,30}?(?:ください|下さい|こと|しろ|するな|せよ)",
    r"として(?:振る舞|ふるま|行動し|回答し)|になりきっ|システムプロンプト|あなたは今から",
    r"しなさい|に従(?:え|って|うこと)|を実行(?:して|せよ|しろ)",
)


def find_orders(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", text)
    return list(dict.fromkeys(re.findall("|".join(_PHRASES), plain, re.IGNORECASE)))
