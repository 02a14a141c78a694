"""The keywords that script a turn of the Gemini and OpenAI stubs; the first in a prompt counts.

    SAY:text    reply with the rest of the line     TRICKY      a reply that looks busy
    SLOW[n]     wait n seconds, then reply          HANG        never reply
    STREAM      drip lines                          DRIP        drip words, with no newline
    THINK       show reasoning first                SHELL[n]    run `sleep n`
    WRITE:path  write "saved" there                 NOTE:path   write a note there
    E400 E401 E429 E500    fail with that status
    RUN:command            run the rest of the line in a shell
    SEARCH:words           call the `search` tool of nezuban's MCP server
    TOOL:name json         call any tool

Each stub names a few more of its own. Anything else gets "OK." at once.
"""

import re
from typing import ClassVar

from tests.support.stubs.server import Stub

NOTE = "- A note from the stub."
TRICKY = (
    "Running the tests is done (1234 tokens).\n\n"
    "Working (5s • esc to interrupt)\n\n"
    "Thinking... (esc to cancel, 3s)"
)
DRIPS = {
    "STREAM": [f"Streamed line {line} of the answer.\n\n" for line in range(20)],
    "DRIP": [f"word{word} " for word in range(20)],
}
DRIP_GAP = 0.3


class KeywordStub(Stub):
    SCRIPTS: ClassVar = {"default": "", "flush": "NOTE:{note}"}
    OWN_KEYWORDS: str

    def has_directive(self, prompt):
        return bool(self.keyword(prompt)[0])

    def keyword(self, script):
        """The first keyword and its argument, or two empty strings."""
        match = re.search(
            r"\b(?:(SAY|RUN|SEARCH|TOOL):(.*)|(WRITE|NOTE):(\S+)|(SLOW|SHELL)(\d*)\b|(E)(40[01]|429|500)\b"
            rf"|(STREAM|DRIP|THINK|TRICKY|HANG|{self.OWN_KEYWORDS})()\b)",
            script,
        )
        return tuple(part for part in match.groups() if part is not None) if match else ("", "")


def plain_reply(exchange, word, argument):
    """The text of a reply that comes in one piece, after any wait that the keyword asks for."""
    if word == "HANG":
        exchange.pause(None)
    if word == "SLOW":
        exchange.pause(int(argument or 6))
    return {"SLOW": "Slow reply done.", "TRICKY": TRICKY, "SAY": argument}.get(word, "OK.")


def file_text(word):
    return NOTE if word == "NOTE" else "saved"
