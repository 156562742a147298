"""A model that follows a script, in the four protocols that the clients speak.

python model.py SCRIPT.json REQUESTS.jsonl COMMAND...

It serves on loopback while the command runs, and writes down every request. The script is a list
of tool calls. It is run by itself, so that it can be inside the client's network namespace.
"""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8765


def messages(call, number):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"m{number}", "type": "message", "role": "assistant", "model": "m"}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "ok"}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


def responses(call, number):
    item = {"type": "message", "role": "assistant"}
    item["content"] = [{"type": "output_text", "text": "ok"}]
    if call:
        item = {"type": "function_call", "call_id": f"c{number}", "name": call[0]}
        item["arguments"] = json.dumps(call[1])
    yield {"type": "response.created", "response": {"id": f"r{number}"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"r{number}"}}


def completions(call, number):
    delta = {"role": "assistant", "content": "ok"}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        use = {"index": 0, "id": f"c{number}", "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [use]}
    chunk = {"id": f"c{number}", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    yield {**chunk, "choices": [{"index": 0, "delta": delta}]}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
    yield {**chunk, "choices": [end]}
    yield "[DONE]"


def contents(call, number):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "ok"}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


PROTOCOLS = {
    "/messages": messages,
    "/responses": responses,
    "/chat/completions": completions,
    ":streamGenerateContent": contents,
}


def main(script_file, log_file, *command):
    script, lock, log = json.loads(Path(script_file).read_bytes()), threading.Lock(), []

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            path = self.path.partition("?")[0]
            speak = next((f for end, f in PROTOCOLS.items() if path.endswith(end)), None)
            if speak is None:
                return self.send_error(404)
            with lock:
                log.append(body)
                call = script.pop(0) if script and body.get("tools") else None
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in speak(call, len(log)):
                name = f"event: {event['type']}\n" if "type" in event else ""
                data = event if isinstance(event, str) else json.dumps(event)
                self.wfile.write(f"{name}data: {data}\n\n".encode())
            return None

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", PORT), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, timeout=150).returncode
    finally:
        Path(log_file).write_text("".join(json.dumps(each) + "\n" for each in log))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
