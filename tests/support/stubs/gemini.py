"""The Gemini API, for Gemini CLI and opencode. Besides keywords.py: BASH, opencode's `sleep 4`."""

import json
import time

from tests.support.stubs.keywords import DRIP_GAP, DRIPS, KeywordStub, file_text, plain_reply

STATUSES = {"429": "RESOURCE_EXHAUSTED", "500": "INTERNAL"}
# One answer that suits the router, the next-speaker check and the summariser alike.
SIDE_ANSWER = {
    "reasoning": "x",
    "model_choice": "flash",
    "next_speaker": "user",
    "complexity_reasoning": "x",
    "complexity_score": 1,
}


class GeminiStub(KeywordStub):
    OWN_KEYWORDS = "BASH"

    def serve(self, exchange, path, body):
        if "countTokens" in path:
            exchange.send_json(200, {"totalTokens": exchange.tokens})
            return
        prompt, results = _last_prompt(body.get("contents", []))
        streamed = "streamGenerateContent" in path
        kind = "main" if streamed and body.get("tools") else "side"
        with self.turn(kind, prompt, results, body) as script:
            word, argument = self.keyword(script)
            if not streamed:
                exchange.send_json(200, _chunk(exchange, {"text": json.dumps(SIDE_ANSWER)}))
            elif self.is_limited:
                exchange.send_json(429, {"error": _quota_error(self.limited_until - time.time())})
            elif word == "E":
                error = {"code": int(argument), "message": f"stub {argument}"}
                status = STATUSES.get(argument, "INVALID_ARGUMENT")
                exchange.send_json(int(argument), {"error": {**error, "status": status}})
            else:
                exchange.start_stream()
                last = (
                    {"text": "Tool finished."}
                    if results
                    else _reply(exchange, body, word, argument)
                )
                _send(exchange, last, end=True)


def _quota_error(seconds):
    kind = "type.googleapis.com/google.rpc."
    cause = {"reason": "QUOTA_EXHAUSTED", "domain": "cloudcode-pa.googleapis.com"}
    details = [
        {"@type": f"{kind}ErrorInfo", **cause},
        {"@type": f"{kind}RetryInfo", "retryDelay": f"{seconds:.0f}s"},
    ]
    return {"code": 429, "message": "No quota left.", "status": STATUSES["429"], "details": details}


def _last_prompt(contents):
    """The newest text of the user's, and the number of tool results that follow it."""
    results = 0
    for content in reversed(contents):
        parts = content.get("parts", []) if content.get("role") != "model" else []
        answered = sum("functionResponse" in part for part in parts)
        results += answered
        for part in reversed(parts):
            if not answered and not part.get("text", "<hook_context>").startswith("<hook_context>"):
                return part["text"], results
    return "", results


def _reply(exchange, body, word, argument):
    """Streams all but the last part of the reply, and returns that."""
    if word in DRIPS:
        for text in DRIPS[word][:-1]:
            _send(exchange, {"text": text})
            exchange.pause(DRIP_GAP)
        return {"text": DRIPS[word][-1]}
    if word == "THINK":
        thought = "**Saving the notes and checking every unsaved thing**\nLet me see."
        _send(exchange, {"thought": True, "text": thought})
        exchange.pause(5)
        return {"text": "Thought done."}
    if word in {"WRITE", "NOTE"}:
        tools = {
            t["name"] for group in body["tools"] for t in group.get("functionDeclarations", [])
        }
        # opencode has its own names for the tool and its path.
        name, key = ("write", "filePath") if "write" in tools else ("write_file", "file_path")
        return _call(name, **{key: argument}, content=f"{file_text(word)}\n")
    if word == "TOOL":
        name, arguments = argument.split(" ", 1)
        return _call(name, **json.loads(arguments))
    calls = {
        "SEARCH": _call("mcp_nezuban_search", query=argument),
        "BASH": _call("bash", command="sleep 4", description="wait"),
        "RUN": _call("run_shell_command", command=argument),
        "SHELL": _call("run_shell_command", command=f"sleep {argument or 6}; echo slept"),
    }
    return calls.get(word) or {"text": plain_reply(exchange, word, argument)}


def _call(name, **arguments):
    return {"functionCall": {"name": name, "args": arguments}}


def _chunk(exchange, part, *, end=True):
    candidate = {"content": {"role": "model", "parts": [part]}}
    return {
        "candidates": [{**candidate, "finishReason": "STOP"} if end else candidate],
        "usageMetadata": {
            "promptTokenCount": exchange.tokens,
            "candidatesTokenCount": 20,
            "totalTokenCount": exchange.tokens + 20,
        },
    }


def _send(exchange, part, *, end=False):
    exchange.wfile.write(f"data: {json.dumps(_chunk(exchange, part, end=end))}\r\n\r\n".encode())
