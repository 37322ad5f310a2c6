"""Enough of four model APIs to read a host's request and stream back text or one tool call."""

import json
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Item:
    """One part of a conversation. The text of a `call` is the name of its tool."""

    kind: Literal["prompt", "answer", "call", "result"]
    text: str


@dataclass(frozen=True)
class ToolCall:
    """A call as the host names it. `arguments` is a string for a tool that takes source code."""

    name: str
    arguments: dict | str
    namespace: str | None = None


@dataclass(frozen=True)
class HttpError:
    """An API's answer to a request that it refuses."""

    status: int
    body: dict
    headers: dict = field(default_factory=dict)


COME_BACK_LATER = HttpError(
    429,
    {"error": {"code": 429, "type": "rate_limit_error", "message": "Rate limit reached."}},
    {"retry-after": "30"},
)
_OPENAI_BAD_KEY = HttpError(
    401, {"error": {"code": "invalid_api_key", "message": "Incorrect API key provided."}}
)


def _text(content):
    if isinstance(content, list):
        return "\n".join(_text(part) for part in content)
    if isinstance(content, dict):
        return content["text"] if "text" in content else json.dumps(content)
    return content or ""


def _message(role, content):
    return Item("answer" if role in ("assistant", "model") else "prompt", _text(content))


def _named_events(*events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


class AnthropicMessages:
    path = "/messages"

    def refusal(self, kind):
        if kind == "login":
            error = {"type": "authentication_error", "message": "invalid x-api-key"}
            return HttpError(401, {"type": "error", "error": error}, {"x-should-retry": "false"})
        error = {"type": "rate_limit_error", "message": "This would exceed your rate limit."}
        headers = {"anthropic-ratelimit-unified-status": "rejected", "x-should-retry": "false"}
        return HttpError(429, {"type": "error", "error": error}, headers)

    def conversation(self, request):
        for message in request["messages"]:
            content = message["content"]
            for block in content if isinstance(content, list) else [{"text": content}]:
                match block.get("type"):
                    case "tool_use":
                        yield Item("call", block["name"])
                    case "tool_result":
                        yield Item("result", _text(block.get("content")))
                    case _:
                        yield _message(message["role"], block)

    def tools(self, request):
        return {tool["name"]: None for tool in request.get("tools", ())}

    def stream(self, reply, id):
        if isinstance(reply, ToolCall):
            block = {"type": "tool_use", "id": f"toolu_{id}", "name": reply.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
            stop_reason = "tool_use"
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}
            stop_reason = "end_turn"
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": "scripted"}
        return _named_events(
            {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
            {"type": "message_stop"},
        )


class OpenAIResponses:
    path = "/responses"

    def refusal(self, kind):
        if kind == "login":
            return _OPENAI_BAD_KEY
        error = {"type": "usage_limit_reached", "message": "The usage limit has been reached"}
        return HttpError(429, {"error": error | {"plan_type": "plus"}})

    def conversation(self, request):
        for item in request["input"]:
            kind = item.get("type", "message")
            if kind == "message":
                yield _message(item["role"], item["content"])
            elif kind.endswith("_call"):
                yield Item("call", item.get("name") or kind.removesuffix("_call"))
            elif kind.endswith("_output"):
                yield Item("result", _text(item.get("output", item)))

    def tools(self, request):
        """Map each tool to its namespace, including the tools that a search has loaded."""
        found = {}
        for holder in (request, *request["input"]):
            for tool in holder.get("tools") or ():
                if "tools" in tool:
                    found |= {member["name"]: tool["name"] for member in tool["tools"]}
                else:
                    found[tool.get("name") or tool["type"]] = None
        return found

    def stream(self, reply, id):
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        return _named_events(
            {"type": "response.created", "response": {"id": f"resp_{id}"}},
            {"type": "response.output_item.done", "item": self._item(reply, id)},
            {"type": "response.completed", "response": {"id": f"resp_{id}", "usage": usage}},
        )

    def _item(self, reply, id):
        if not isinstance(reply, ToolCall):
            content = [{"type": "output_text", "text": reply}]
            return {"type": "message", "id": f"msg_{id}", "role": "assistant", "content": content}
        item = {"call_id": f"call_{id}"}
        if reply.name == "tool_search":
            item |= {"type": "tool_search_call", "execution": "client"}
            return item | {"arguments": reply.arguments}
        item |= {"name": reply.name, **({"namespace": reply.namespace} if reply.namespace else {})}
        if isinstance(reply.arguments, str):
            return item | {"type": "custom_tool_call", "input": reply.arguments}
        return item | {"type": "function_call", "arguments": json.dumps(reply.arguments)}


class OpenAIChat:
    path = "/chat/completions"

    def refusal(self, kind):
        if kind == "login":
            return _OPENAI_BAD_KEY
        error = {"type": "insufficient_quota", "code": "insufficient_quota"}
        body = {"error": error | {"message": "You exceeded your current quota."}}
        return HttpError(429, body, {"retry-after-ms": "50"})

    def conversation(self, request):
        for message in request["messages"]:
            if message["role"] == "tool":
                yield Item("result", _text(message["content"]))
            elif calls := message.get("tool_calls"):
                yield from (Item("call", call["function"]["name"]) for call in calls)
            elif message["role"] != "system":
                yield _message(message["role"], message["content"])

    def tools(self, request):
        return {tool["function"]["name"]: None for tool in request.get("tools", ())}

    def stream(self, reply, id):
        if isinstance(reply, ToolCall):
            function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
            call = {"index": 0, "id": f"call_{id}", "type": "function", "function": function}
            delta, finish_reason = {"tool_calls": [call]}, "tool_calls"
        else:
            delta, finish_reason = {"content": reply}, "stop"
        choice = {"index": 0, "delta": {"role": "assistant", **delta}}
        chunk = {"id": f"chat_{id}", "choices": [choice | {"finish_reason": finish_reason}]}
        return f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"


class GeminiGenerate:
    path = ":streamGenerateContent"

    def refusal(self, kind):
        details = "type.googleapis.com/google.rpc"
        if kind == "login":
            error = {"code": 400, "status": "INVALID_ARGUMENT", "message": "API key not valid."}
            detail = {"@type": f"{details}.ErrorInfo", "reason": "API_KEY_INVALID"}
        else:
            error = {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": "Quota exceeded."}
            violation = {"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}
            detail = {"@type": f"{details}.QuotaFailure", "violations": [violation]}
        return HttpError(error["code"], {"error": error | {"details": [detail]}})

    def conversation(self, request):
        for content in request["contents"]:
            for part in content["parts"]:
                if "functionCall" in part:
                    yield Item("call", part["functionCall"]["name"])
                elif "functionResponse" in part:
                    response = part["functionResponse"]["response"]
                    yield Item("result", _text(response.get("output", response)))
                else:
                    yield _message(content.get("role"), part)

    def tools(self, request):
        groups = (group.get("functionDeclarations", ()) for group in request.get("tools", ()))
        return {tool["name"]: None for group in groups for tool in group}

    def stream(self, reply, id):
        if isinstance(reply, ToolCall):
            part = {"functionCall": {"name": reply.name, "args": reply.arguments}}
        else:
            part = {"text": reply}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return f"data: {json.dumps({'candidates': [candidate]})}\n\n"


APIS = (AnthropicMessages(), OpenAIResponses(), OpenAIChat(), GeminiGenerate())
