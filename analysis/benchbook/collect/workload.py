"""The user's sysbench command: what is added to it, and what may be kept of it."""

import os
import re
import shlex
import socket
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from benchbook.errors import BenchbookError
from benchbook.redaction import HIDDEN, is_secret, redact

_EXAMPLE = "End with the command, as in: -- sysbench oltp_read_write --time=300 run"
_THREAD_OPTIONS = ("threads", "num-threads")
_PASSWORD_VARIABLES = ("MYSQL_PWD", "PGPASSWORD")
_BUILT_IN = ("cpu", "fileio", "memory", "mutex", "threads")
_SQL_TEST = re.compile("oltp|tpcc|select_random|bulk_insert")
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1|/.*|")
_MESSAGE = re.compile(r"(?:FATAL|ALERT|WARNING|DEBUG): |\+ |(?=.*(?i:passw))")
# Such a password can be a part of sysbench's ordinary output, which must stay whole.
_ORDINARY = re.compile(r"[A-Za-z ]+|[\d.]+|.{1,5}")


class Workload:
    def __init__(self, words: Sequence[str]) -> None:
        programs = [n for n, word in enumerate(words) if Path(word).name == "sysbench"]
        if "run" not in words[programs[0] + 1 if programs else 1 :]:
            raise BenchbookError("no sysbench command with `run` is given", _EXAMPLE)
        options = dict(filter(None, map(_option, words)))
        self._own_threads = next((options[n] for n in _THREAD_OPTIONS if n in options), None)
        self._words = [w for w in words if (_option(w) or ("",))[0] not in _THREAD_OPTIONS]
        if "config-file" in options:
            options |= _configured(Path(options["config-file"]))
        if "report-interval" not in options:
            self._words = _before_run(self._words, "--report-interval=1")
        self.options = options
        self.sysbench = words[programs[0]] if programs else None
        """None where a script stands for it."""
        secrets = {*_secrets(words), *(v for name, v in options.items() if is_secret(name))}
        secrets |= {os.environ.get(name, "") for name in _PASSWORD_VARIABLES}
        self._secrets = sorted(filter(None, secrets), key=len, reverse=True)

    @property
    def program(self) -> str:
        return self._words[0]

    def thread_counts(self, asked: Sequence[int]) -> list[int]:
        """The counts asked for, or else the command's own."""
        own = self._own_threads
        if own is None:
            return list(dict.fromkeys(asked)) or [1]
        if not re.fullmatch("[1-9][0-9]*", own) or set(asked) - {int(own)}:
            raise BenchbookError(
                f"the command has its own --threads={own}",
                "Take it out, and give the counts to `record`, as in --threads 1,2,4.",
            )
        return [int(own)]

    def words(self, threads: int | None = None) -> list[str]:
        return _before_run(self._words, f"--threads={threads}") if threads else self._words

    def shown(self, threads: int | None = None) -> str:
        """The command without its secrets."""
        words = list(self.words(threads))
        for position, name, _ in _secret_words(words):
            words[position] = name + HIDDEN
        return redact(" ".join(w if w.endswith(HIDDEN) else shlex.quote(w) for w in words))

    def scrub(self, line: str) -> str:
        """A line of the command's output without secrets. --mysql-debug prints the password."""
        message = _MESSAGE.match(line)
        start = message.end() if message else 0
        for secret in self._secrets:
            if message or not _ORDINARY.fullmatch(secret):
                line = line[:start] + line[start:].replace(secret, HIDDEN)
        return redact(line)

    @property
    def loads_mysql(self) -> bool:
        """Whether, by the command's look, it loads a MySQL or MariaDB server."""
        driver = self.options.get("db-driver")
        is_dry = self.options.get("mysql-dry-run", "off").lower() not in ("off", "false", "0")
        tests = [self.options.get("test", ""), *(w for w in self._words if not _option(w))]
        if is_dry or driver not in (None, "mysql") or any(test in _BUILT_IN for test in tests):
            return False
        has_options = any(name.startswith("mysql-") for name in self.options)
        return bool(driver) or has_options or any(_SQL_TEST.match(Path(t).name) for t in tests)

    @property
    def is_remote(self) -> bool:
        """Whether, by the command's look, the server is another machine."""
        if any(Path(word).name == "ssh" for word in self._words):
            return True
        hosts = ",".join(self.options.get(name, "") for name in ("mysql-host", "pgsql-host"))
        own = socket.gethostname().lower()
        return not all(
            _LOOPBACK.fullmatch(host) or host in (own, own.partition(".")[0])
            for host in hosts.lower().split(",")
        )


def _option(word: str) -> tuple[str, str] | None:
    name, _, value = word.partition("=")
    return (name[2:].replace("_", "-"), value) if name.startswith("--") else None


def _configured(path: Path) -> dict[str, str]:
    """The options in a --config-file. Where it is not on this machine, there are none."""
    with suppress(OSError):
        if path.is_file():
            text = path.read_text(errors="replace")
            found = re.findall(r"(?m)^\s*([\w-]+)[ \t]*=[ \t]*(.*?)\s*$", text)
            return {name.replace("_", "-"): value.strip("\"'") for name, value in found}
    return {}


def _before_run(words: list[str], option: str) -> list[str]:
    position = len(words) - 1 - words[::-1].index("run")
    return [*words[:position], option, *words[position:]]


def _secret_words(words: Sequence[str]) -> Iterator[tuple[int, str, str]]:
    """The position of each word that holds a secret, what stands before that, and the secret."""
    for position, word in enumerate(words):
        name, equals, value = word.partition("=")
        before = words[position - 1] if position else ""
        if re.fullmatch(r"--[\w-]+", before) and is_secret(before):
            yield position, "", word
        elif equals and is_secret(name):
            yield position, name + equals, value


def _secrets(words: Sequence[str]) -> list[str]:
    return [secret for _, _, secret in _secret_words(words)]
