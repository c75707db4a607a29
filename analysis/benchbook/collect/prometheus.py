"""Asks the Prometheus query API, as PMM and VictoriaMetrics serve it too, for raw samples."""

import json
import os
import re
import ssl
import time
from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import httpx

from benchbook.errors import BenchbookError
from benchbook.redaction import HIDDEN, redact

TOKEN_VARIABLE = "BENCHBOOK_PMM_TOKEN"
USER_VARIABLE = "BENCHBOOK_PMM_USER"
PASSWORD_VARIABLE = "BENCHBOOK_PMM_PASSWORD"
MAX_REPLY_BYTES = 16 * 2**20
PAUSES_S = (1.0, 3.0, 9.0)
"""Before each further attempt."""

_MOST_REDIRECTS = 3
_PASSING = (429, 500, 502, 503, 504)
_PMM_REASONS = {"7": 403, "13": 500}
_OVER_LIMIT = re.compile(r"too many samples|maxSamplesPer|max_samples|not enough memory", re.I)
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")
_EXAMPLE = "Give the server's own address, as in https://pmm.example.com."

Reply = dict[str, Any]


class TooMuchError(BenchbookError):
    """A shorter range may pass."""


class _NoApiError(BenchbookError):
    """Something else answers at this path."""


class _PassingError(BenchbookError):
    """Another attempt may pass."""


class Server:
    def __init__(
        self, address: str, ca_file: Path | None, insecure: bool, timeout_s: float
    ) -> None:
        self.url = _parse(address)
        self._timeout_s = timeout_s
        self._endpoint: httpx.URL | None = None
        headers = _authorization()
        self._secrets = [os.environ.get(n, "").strip() for n in (TOKEN_VARIABLE, PASSWORD_VARIABLE)]
        is_local = bool(_LOOPBACK.fullmatch(self.url.host))
        self.exposes_credentials = bool(headers) and self.url.scheme == "http" and not is_local
        self._client = httpx.Client(
            headers={"Accept-Encoding": "gzip", **headers},
            verify=_trust(ca_file, insecure),
            timeout=timeout_s,
            trust_env=not is_local,
        )

    def close(self) -> None:
        self._client.close()

    def samples(self, selector: str, start_s: int, end_s: int) -> Reply:
        """The samples as they were scraped.

        A range selector gives those. query_range would move them to its own steps, and repeat the
        last one through a gap, and both falsify a counter's rate.
        """
        self._endpoint = self._endpoint or self._find_endpoint()
        query = {"query": f"{selector}[{end_s - start_s}s]", "time": str(end_s), "nocache": "1"}
        return self._ask(self._endpoint, query)

    def _find_endpoint(self) -> httpx.URL:
        path = re.sub(r"/api/v1(/.*)?$", "", self.url.path).rstrip("/")
        # An address copied from the browser ends in a page of PMM's or of the server's own.
        base = path if "/proxy/" in path else re.sub(r"/(graph|pmm-ui|vmui)(/.*)?$", "", path)
        prefixes = [base, f"{base}/prometheus"] if base else ["/prometheus", ""]
        causes = []
        for prefix in prefixes:
            endpoint = self.url.copy_with(path=f"{prefix}/api/v1/query")
            try:
                self._ask(endpoint, {"query": "vector(1)"})
            except _NoApiError as error:
                causes.append(f"{endpoint.path}: {error.cause}")
            else:
                return endpoint
        raise self._error(BenchbookError, f"no query API answers ({'; '.join(causes)})", _EXAMPLE)

    def _ask(self, endpoint: httpx.URL, query: Mapping[str, str]) -> Reply:
        url = endpoint.copy_with(params=query)
        for pause_s in PAUSES_S:
            try:
                return self._attempt(url)
            except _PassingError:
                time.sleep(pause_s)
        return self._attempt(url)

    def _attempt(self, url: httpx.URL) -> Reply:
        deadline = time.monotonic() + self._timeout_s
        try:
            for _ in range(_MOST_REDIRECTS + 1):
                with self._client.stream("GET", url) as response:
                    if response.next_request is None:
                        return self._reply(response.status_code, self._body(response, deadline))
                    url = self._followed(url, response.next_request.url)
        except httpx.TimeoutException:
            cause = f"it did not answer within {self._timeout_s:g} s"
            raise self._error(_PassingError, cause, "Check it, or raise --timeout.") from None
        except (httpx.RequestError, httpx.InvalidURL) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                remedy = "Give its certificate with --ca-file, or do without the check: --insecure."
                cause = f"its certificate is not trusted: {error}"
                raise self._error(BenchbookError, cause, remedy) from None
            remedy = "Check the address, its port, and whether it is http or https."
            raise self._error(_PassingError, f"the connection failed: {error}", remedy) from None
        raise self._error(_NoApiError, "it redirects again and again", _EXAMPLE)

    def _followed(self, url: httpx.URL, target: httpx.URL) -> httpx.URL:
        is_same = (target.scheme, target.port) == (url.scheme, url.port)
        is_upgrade = (url.scheme, target.scheme) == ("http", "https")
        if target.host == url.host and (is_same or is_upgrade):
            return target
        raise self._error(
            BenchbookError,
            f"it redirects to {target.scheme}://{target.netloc.decode()}, which was not asked",
            "If that is the server, give it as --url. If it is a login page, use a token.",
        )

    def _body(self, response: httpx.Response, deadline: float) -> bytearray:
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > MAX_REPLY_BYTES:
                raise self._too_much(f"a reply is larger than {MAX_REPLY_BYTES:,} bytes")
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("the reply trickles")
        return body

    def _reply(self, status: int, body: bytearray) -> Reply:
        try:
            reply = json.loads(body)
        except (ValueError, RecursionError):
            reply = None
        reply = reply if isinstance(reply, dict) else {}
        if status != 200 or reply.get("status") != "success":
            raise self._refusal(status, reply)
        if reply.get("isPartial"):
            cause = "it marks its reply as partial"
            raise self._error(_PassingError, cause, "Try again when all its storage nodes are up.")
        data = reply.get("data")
        result = data.get("result") if isinstance(data, dict) else None
        if not isinstance(result, list) or not all(map(_is_series, result)):
            raise self._error(_NoApiError, "its reply holds no time series", _EXAMPLE)
        return reply

    def _refusal(self, status: int, reply: Reply) -> BenchbookError:
        message = str(reply.get("error") or reply.get("message") or "")
        cause = f"it answered {status} {httpx.codes.get_reason_phrase(status)}"
        cause += f": {message}" if message else " without a query's result" if status == 200 else ""
        if status == 401:
            # PMM refuses everything with 401, and gives the reason as a gRPC code.
            status = _PMM_REASONS.get(str(reply.get("code")), status)
        if status == 401:
            remedy = (
                f"Put a valid service account token or API key into {TOKEN_VARIABLE}, or set "
                f"{USER_VARIABLE} and {PASSWORD_VARIABLE}."
            )
            return self._error(BenchbookError, cause, remedy)
        if status == 403:
            return self._error(BenchbookError, cause, "In PMM, the account needs the Admin role.")
        if _OVER_LIMIT.search(message):
            return self._too_much(cause)
        if status in _PASSING:
            return self._error(_PassingError, cause, "Try again later.")
        remedy = "Check the address and the filters." if message else _EXAMPLE
        return self._error(_NoApiError, cause, remedy)

    def _too_much(self, cause: str) -> BenchbookError:
        return self._error(TooMuchError, cause, "Ask for less with --node, --service or --metric.")

    def _error(self, kind: type[BenchbookError], cause: str, remedy: str) -> BenchbookError:
        for secret in filter(None, self._secrets):
            cause = cause.replace(secret, HIDDEN)
        return kind(redact(" ".join(cause[:4096].split()))[:400], remedy, path=str(self.url))


def _is_series(item: Any) -> bool:
    return (
        isinstance(item, dict)
        and isinstance(item.get("metric"), dict)
        and all(isinstance(value, str) for value in item["metric"].values())
        and isinstance(item.get("values", []), list)
    )


def _parse(address: str) -> httpx.URL:
    if "@" in address.partition("?")[0]:
        raise BenchbookError(
            "--url holds credentials, which other users of this machine can see",
            f"Set {TOKEN_VARIABLE}, or {USER_VARIABLE} and {PASSWORD_VARIABLE}.",
        )
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) >= 2**16:
        raise BenchbookError("--url is no http or https address", _EXAMPLE)
    return url.copy_with(query=None, fragment=None)


def _authorization() -> dict[str, str]:
    if token := os.environ.get(TOKEN_VARIABLE, "").strip():
        if not re.fullmatch("[!-~]+", token):
            raise BenchbookError(f"{TOKEN_VARIABLE} holds more than a token", "Copy it again.")
        return {"Authorization": f"Bearer {token}"}
    if user := os.environ.get(USER_VARIABLE):
        pair = os.fsencode(f"{user}:{os.environ.get(PASSWORD_VARIABLE, '')}")
        return {"Authorization": f"Basic {b64encode(pair).decode()}"}
    return {}


def _trust(ca_file: Path | None, insecure: bool) -> ssl.SSLContext | bool:
    if ca_file is None:
        return not insecure
    if insecure:
        raise BenchbookError("--ca-file and --insecure contradict each other", "Give one.")
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError:
        raise BenchbookError(
            "it cannot be read as a certificate", "Give a PEM file.", path=ca_file
        ) from None
