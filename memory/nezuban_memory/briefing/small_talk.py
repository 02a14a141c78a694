"""Tell an exchange of substance from thanks and good night."""

import re
import unicodedata

from nezuban_memory.archive.turns import Turn

_COURTESY = re.compile(
    r"\b(?:good ?(?:night|morning|evening|bye)|g ?night|night|nite|gn|bye|hi|hello|hey|cheers"
    r"|thanks?|thx|ty|see (?:you|ya)|talk|sleep|bed|tomorrow|done|all|enough|it"
    r"|(?:good|great|nice) (?:work|job)|call(?:ing)? it a (?:day|night)"
    r"|(?:sign|logg?)(?:ing)? off)\b"
    r"|おやすみ|お休み|おはよう|こんにちは|こんばんは|ありがと|有難|サンキュ|お疲れ|おつかれ|助かり|助かっ"
    r"|また(?:ね|明日|あした|あとで|後で)|寝|ここまで|終わり|おしまい|よろしく|バイバイ|さようなら"
)
_FILLER = re.compile(
    r"\b(?:ok(?:ay)?|k|yes|yeah|yep|sure|cool|great|nice|perfect|good|got|alright|right|lol"
    r"|you|i|m|am|we|re|s|is|that|let|to|for|a|an|the|and|so|very|much|lot|too|again|now|then"
    r"|today|tonight|day|later|soon|well|off|going|heading|time|have|in|morning|help|your|please)\b"
    r"|今日|きょう|本日|今夜|明日|そろそろ|もう|じゃあ?|それでは|では|どうも|本当に|ほんとに|了解|はい|うん"
    r"|ございま(?:す|した)|お願い|しま(?:す|した)|しよう|なさい|でした|です|ま(?:す|した)|さま|様|いいね"
    r"|[うるたはもにねよなっーw]"
)
_SHORT_REPLY = 200
_FAREWELL = re.compile(r"night|nite|bye|bed|sleep|tomorrow|休み|やすみ|寝|明日|ここまで")


def is_small_talk(turn: Turn) -> bool:
    """Whether the person only greeted, thanked or agreed, and nothing came of it."""
    said = " ".join(message.text for message in turn.messages if message.role == "person")
    if turn.tools or not said or len(said) > 120 or re.search("[?？]", said):
        return False
    said = re.sub(r"[\W_]+", " ", unicodedata.normalize("NFKC", said).casefold())
    if _FILLER.sub("", _COURTESY.sub(" ", said)).strip():
        return False
    reply = sum(len(message.text) for message in turn.messages if message.role == "agent")
    # "ok" and "yes please" can be the word that the agent was waiting for.
    return reply <= _SHORT_REPLY or _FAREWELL.search(said) is not None
