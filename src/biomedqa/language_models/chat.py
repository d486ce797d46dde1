"""Getting one reply from a local generative checkpoint, or from an OpenAI-compatible server."""

import json
import logging
import os
import time
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol
from urllib.parse import urldefrag, urlsplit
from weakref import WeakValueDictionary

from huggingface_hub import InferenceClient, get_session
from transformers import AutoModelForCausalLM, AutoTokenizer, pipeline

from ..modeling.checkpoint_files import Location, load_errors, quiet_transformers, read_config

logger = logging.getLogger(__name__)

KEY_VARIABLE = "BIOMEDQA_API_KEY"
TIMEOUT = 300.0  # seconds
_WAITS = (1, 4, 15, 60)  # seconds before each further try, unless the server says how long
_LONGEST_WAIT = 300
# A server gives these for a request that it will never take, such as one that is too long for its model.
_REFUSES_THIS_TEXT = (400, 413, 422)

Messages = Sequence[dict[str, str]]


class UnusableReply(ValueError):
    """It costs one question. Any other error stops the run, which can be resumed."""


class CutOff(UnusableReply):
    def __init__(self) -> None:
        super().__init__("The language model's reply was cut off.")


class Chat(Protocol):
    def __call__(self, messages: Messages, max_tokens: int) -> str: ...


def is_server(model: object) -> bool:
    return isinstance(model, str) and model.lower().startswith(("http://", "https://"))


def is_language_model(model: Location) -> bool:
    if is_server(model):
        return True
    return any(name.endswith(("ForCausalLM", "LMHeadModel")) for name in read_config(model).get("architectures") or [])


# Every task's reader shares one copy of a model.
_open: WeakValueDictionary[tuple[str, str | None], Any] = WeakValueDictionary()


def open_chat(model: str, device: str | None) -> Chat:
    if (chat := _open.get((model, device))) is None:
        chat = _open[model, device] = Server(model) if is_server(model) else Local(model, device)
    return chat


class Local:
    def __init__(self, name: str, device: str | None) -> None:
        with quiet_transformers(), load_errors(name):
            model = AutoModelForCausalLM.from_pretrained(name, trust_remote_code=False)
            tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            self.pipe = pipeline("text-generation", model, tokenizer=tokenizer, device=device)
        if not tokenizer.chat_template:
            raise ValueError(f"{name} has no chat template. Give a model that was tuned to follow instructions.")

    def __call__(self, messages: Messages, max_tokens: int) -> str:
        model, tokenizer = self.pipe.model, self.pipe.tokenizer
        inputs = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        length = inputs["input_ids"].shape[1]
        room = min(max_tokens, getattr(model.config, "max_position_embeddings", length + max_tokens) - length)
        if room < 1:
            raise UnusableReply(f"The text takes {length:,} tokens, which is more than the language model reads.")
        with quiet_transformers():
            reply = model.generate(**inputs.to(model.device), max_new_tokens=room, do_sample=False)[0, length:]
        if len(reply) == room:
            raise CutOff
        return tokenizer.decode(reply, skip_special_tokens=True)


class _Redirected(Exception):
    pass


_named_server: ContextVar[str | None] = ContextVar("server", default=None)


@dataclass(frozen=True)
class _Guard:
    """The client's shared session follows redirects, refuses to work offline, and can log what it sends.

    So a request of ours skips the session's own hooks, and may go only to the server that was named.
    """

    hooks: Sequence[Callable[[Any], object]]

    def __call__(self, request: Any) -> None:
        if (named := _named_server.get()) is None:
            for hook in self.hooks:
                hook(request)
        elif (allowed := type(request.url)(named)).netloc != request.url.netloc or allowed.scheme != request.url.scheme:
            raise _Redirected


class Server:
    """`address` is like http://localhost:8000/v1#NAME, where NAME is the server's name for the model."""

    def __init__(self, address: str) -> None:
        self.url, self.name = urldefrag(address)
        parts = urlsplit(self.url)
        if "@" in parts.netloc or parts.query or not parts.hostname:
            raise ValueError(f"Write a server as http://HOST:PORT/v1#MODEL, and put any key in ${KEY_VARIABLE}.")
        self.key = os.environ.get(KEY_VARIABLE, "").strip()
        if not self.key.isascii() or not self.key.isprintable():
            raise ValueError(f"${KEY_VARIABLE} holds characters that no key has.")
        # With no key at all, the client would send the user's Hugging Face token.
        self.client = InferenceClient(base_url=parts.geturl(), api_key=self.key or "none", timeout=TIMEOUT)

    def __call__(self, messages: Messages, max_tokens: int) -> str:
        waits = iter(_WAITS)
        while True:
            try:
                return self._ask(messages, max_tokens)
            except UnusableReply:
                raise
            except _Redirected:
                raise OSError(f"{self.url} redirects to another server. Your text was not sent there.") from None
            except Exception as error:  # the client's HTTP library differs between its releases
                response = getattr(error, "response", None)
                status = getattr(response, "status_code", None)
                # A server's own words can repeat the key or the text, so only the kind of fault is told.
                fault = f"HTTP {status}" if status else type(error).__name__
                asked_wait = response.headers.get("retry-after", "") if response is not None else ""
            if status in _REFUSES_THIS_TEXT:
                raise UnusableReply(f"The server refused the request ({fault}). Check the text's length, and #MODEL.")
            if (wait := next(waits, None)) is None or status and status < 500 and status not in (408, 409, 429):
                advice = f"Check ${KEY_VARIABLE}." if status in (401, 403) else "Check its address and #MODEL."
                raise OSError(f"{self.url} gave no reply ({fault}). {advice} With -o, the same command resumes.")
            logger.warning("%s gave no reply (%s), so it is asked again.", self.url, fault)
            time.sleep(min(int(asked_wait), _LONGEST_WAIT) if asked_wait.isdecimal() else wait)

    def _ask(self, messages: Messages, max_tokens: int) -> str:
        hooks = get_session().event_hooks["request"]
        if not any(isinstance(hook, _Guard) for hook in hooks):
            hooks[:] = [_Guard(list(hooks))]
        token = _named_server.set(self.url)
        try:
            reply = self.client.chat_completion(
                list(messages), model=self.name or None, max_tokens=max_tokens, temperature=0
            )
            text, reason = reply.choices[0].message.content, reply.choices[0].finish_reason
        except (json.JSONDecodeError, UnicodeDecodeError, LookupError, TypeError, AttributeError):
            raise UnusableReply("The server's reply is no chat completion.") from None
        finally:
            _named_server.reset(token)
        if reason == "length":
            raise CutOff
        return str(text or "")
