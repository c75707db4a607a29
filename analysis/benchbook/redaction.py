"""Hides passwords and tokens in text that comes in, where a name or a form gives them away."""

import re
from collections.abc import Callable
from pathlib import Path
from string import ascii_uppercase

HIDDEN = "***"

_PASSWORD_NAME = re.compile(
    r"(?:pass(?:wor[dt]|wd|phrase)(?:_(?:root|admin|db|mysql|hash|plain))?"
    r"|secret|cred(?:s|entials?)|filekey|(?:^|_)pwd?"
    r"|(?:ssh|db|mysql|pg|root|admin|user|repl)(?:pass|pwd?)"
    r"|(?:api|access|account|secret|private|encrypt|encryption|licen[cs]e)_?key)\d?$"
)
# These also name a second pass, a way to log in or a cost per token.
_DOUBTFUL_NAME = re.compile(
    r"(?<!per_)(?<!first_)(?<!second_)(?<!single_)"
    r"(?:token|authorization|cookie|(?<![^_])(?:pass|auth|sig|signature))\d?$"
)
_NO_SECRET = re.compile(
    r"|\{\w+(:int)?\}|on|off|yes|no|true|false|none|null|n/?a|-|(en|dis)abled", re.IGNORECASE
)
_NO_TOKEN = re.compile(
    r"\d{1,3}|\d+([.,]\d+)+|[\d.,]+ ?(ms|s|%|[kmg]i?b?)"
    r"|warm(up)?|cold|hot|first|second|last|read|write|load|run|socket|ssl|tls"
    r"|pass(ed)?|fail(ed)?|ok|native|trust|peer|cert|md5|ldap|pam|iam|gssapi|kerberos|ed25519|x509"
    r"|password|(mysql_native|caching_sha2|sha256)(_password)?|sha\d+|scram([_-]sha[_-]?\d+)?",
    re.IGNORECASE,
)

# One shell word, whose quotes may be left open by a cut.
_WORD = r"""(?:"(?:\\.|[^"\\\n])*"?|'[^'\n]*'?|\\.|[^\s"'\\])+"""
_QUOTED = r"""(?:"(?:\\.|[^"\\\n])*"?|'(?:\\.|''|[^'\\\n])*'?)"""
_NAME = re.compile(
    r"""(?<![\w.-])(?P<quote>["']?)(?P<name>(?i:(?:api|access|secret) (?=key))?[\w.-]++)"""
    r"""(?:(?P<separator>["']?[ \t]*+(?:=>(?= )|[=:])[ \t]*+)|["']?,?[ \t]++)"""
)
_VALUE = re.compile(rf"(?!(?<=\s)--)(?:(?:Basic|Bearer|Token) +)?{_WORD}", re.IGNORECASE)
_JSON_VALUE = re.compile(rf"{_QUOTED}|[^\s,}}]+")
_QUERY_VALUE = re.compile(r"[^\s&]+")
# In a file's name it ends at the next setting, count, wildcard, tool or extension.
_VALUE_IN_FILE_NAME = re.compile(
    r"(?:(?![_.-]*[*?{]|[_.+-]+[a-z]+[=*?{]|[_.-]+(?:"
    r"(?:t|thr|threads?|r|run|rep|repeat)[_-]?\d+|\d+[_-]?(?:t|thr|threads)|[a-z]+stat|sysbench"
    r"|log|txt|out|cnf|[ct]sv|jsonl?|xlsx?|ods|ya?ml|ipynb|tar|t?gz|bz2|xz|zst|zip"
    r")(?![a-z0-9]))[^\s,;&])+",
    re.IGNORECASE,
)
_SWITCH = re.compile(r"(?:YES|NO)\)")  # MySQL's "(using password: YES)"
# To these, -p is a port, a device or a switch.
_OTHER_P = r"(?<![\w.-])(?:[a-z]+stat|sar|perf|top|psql|pgbench|ssh|taskset|mkdir|cp|g?cc)\b"
_ARGUMENTS = r"[^\n;|&]{0,300}?"
# Each finds a `secret`, or else passes over text that only looks like one.
_FORMS = tuple(
    re.compile(pattern)
    for pattern in (
        r"(?<!\S)(?:-u|--user)[ =]?[\"'][^\s:\"']++:(?P<secret>[^\"'\n]+)",
        rf"(?<!\S)(?:-u|--user)[ =]?[^\s:\"']++:(?P<secret>{_WORD})",
        r"://[^\s:/@]*+:(?P<secret>\S{1,512})(?=@)",
        r"://(?P<secret>[\w.~%-]{20,}+)(?=@)",
        r"(?<![^\s=\"'(])(?!\d+:)[\w.-]++:(?!//)(?P<secret>\S{1,512})"
        r"(?=@(?!sha256:)(?:\w*\(|[^\W\d]|\d+\.\d+\.|[/\[]))",
        # Percona Toolkit's h=db1,u=root,p=secret. Alone, p may be any parameter.
        r"\b[hu]=[^\s,]*+(?:,[A-Za-z]=[^\s,]*+)*?,p=(?P<secret>(?:\\,|[^\s,])+)",
        r"\bp=(?P<secret>(?:\\,|[^\s,])++)(?=(?:,[A-Za-z]=[^\s,]*+)*?,[hu]=)",
        r"(?i)<\w*password>(?P<secret>[^<\n]+)",
        r"\b(?:sqlplus|userid=) ?(?:-\w+ )*\w+/(?P<secret>[^\s@]+)",
        r"hooks\.slack\.com/services/(?P<secret>[\w/]+)",
        rf"\b(?:mongo\w*{_ARGUMENTS} -p|sqlcmd{_ARGUMENTS} -P|(?:redis|valkey)-{_ARGUMENTS} -a)"
        rf" +(?!-)(?P<secret>{_WORD})",
        rf"\bsshpass +-p +(?P<secret>{_WORD})",
        rf"\b(?:mysql|mariadb){_ARGUMENTS} -p(?P<secret>{_WORD})",
        rf"{_OTHER_P}(?: +(?:-[a-zA-Z]\S*(?: +[^\s-]\S*(?= +-))?))*+"
        rf"|(?<![^\s\"'])-p(?P<secret>{_WORD})",
        r"(?i)\bBearer +(?P<secret>[\w.~+/=-]+)",
        r"(?i)(?:\bIDENTIFIED +(?:WITH +\S+ +)?(?:BY|AS) +(?:PASSWORD +)?"
        rf"|\bPASSWORD(?: +is| +was)?[ (]+)(?P<secret>{_QUOTED})",
        # In a sentence, what is no ordinary word or number: "the password is hunter2".
        r"\b(?i:(?:pass(?:word|wd|phrase)|pw)(?: +is| +was)?|token(?= +\S{12})) +(?![-=:])"
        r"(?=\S*[A-Za-z])(?=\S*\d|\S+[A-Z])(?P<secret>\S{6,})",
        r"(?<![\w-])(?P<secret>(?:glsa_|glc_|gh[pousr]_|github_pat_|glpat-|xox[abp]-|AKIA|eyJ)"
        r"[\w.=-]{16,})",
    )
)
# Most text has none of these, and is spared the patterns above.
_HINT = re.compile(
    r"pass|pw|secret|cred|key|token|auth|cookie|sig|@|-[pua]|\bp=|bearer|identified|userid"
    r"|sqlplus|slack|g[hl][a-z]*[_-]|github_|xox|AKIA|eyJ",
    re.IGNORECASE,
)

Mask = Callable[[str], str]


def is_secret(name: str) -> bool:
    """Whether an option, variable or label of this name may hold a secret.

    The end of the name decides: `report_password` does, `password_history` does not.
    """
    words = _words(name)
    return bool(_PASSWORD_NAME.search(words) or _DOUBTFUL_NAME.search(words))


def redact(text: str) -> str:
    """A command line, URL, connection string or sentence with its secrets hidden."""
    return _hidden(text, lambda _: HIDDEN)


def redact_value(name: str, value: str) -> str:
    """The value of a setting or label of this name."""
    return Redactor(lettered=False).value(name, value)


def redact_path(path: str) -> str:
    return Redactor(lettered=False).path(path)


class Redactor:
    """Hides the secrets of one study in the text by which runs are told apart and named.

    The first secret becomes ***, the next ***B, and so on. So values that differed still differ,
    and a baseline or a pattern still finds its label or file. The letter tells nothing about it.
    """

    def __init__(self, *, lettered: bool = True) -> None:
        self._lettered = lettered
        self._stand_ins: dict[str, str] = {}

    def value(self, name: str, value: str) -> str:
        """A label, a setting or a cell of a table, under its name or heading."""
        if is_secret(name) and not _is_harmless(name, value, numbers=True):
            return self._stand_in(value)
        return _hidden(value, self._stand_in)

    def reference(self, value: str) -> str:
        """The value of a label whose name is not at hand."""
        return self._stand_ins.get(value) or self.value("", value)

    def path(self, path: str) -> str:
        """A path, or a pattern for paths."""
        if not _HINT.search(path):
            return path
        names = path.split("/")
        return "/".join(_hidden(name, self._stand_in, _VALUE_IN_FILE_NAME) for name in names)

    def find(self, path: Path) -> Path:
        """The place on disk whose path reads so when it is hidden, if there is just one."""
        if HIDDEN not in str(path) or path.exists():
            return path
        folder = self.find(path.parent)
        alike = [each for each in sorted(folder.glob("*")) if self.path(each.name) == path.name]
        return alike[0] if len(alike) == 1 else folder / path.name

    def copy(self) -> "Redactor":
        twin = Redactor(lettered=self._lettered)
        twin._stand_ins = dict(self._stand_ins)
        return twin

    def _stand_in(self, secret: str) -> str:
        if not self._lettered:
            return HIDDEN
        return self._stand_ins.setdefault(secret, HIDDEN + _letters(len(self._stand_ins)))


def find_path(path: Path) -> Path:
    """The inverse of `redact_path`, by looking at the disk."""
    return Redactor(lettered=False).find(path)


def _letters(number: int) -> str:
    """Not digits, which in a file's name would pass for a count or a repeat."""
    return _letters(number // 26) + ascii_uppercase[number % 26] if number else ""


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[^A-Za-z0-9]+", "_", name).strip("_").lower()


def _is_harmless(name: str, value: str, *, numbers: bool) -> bool:
    """`numbers` admits longer numbers, where the name may be that of a result."""
    value = value.strip("\"' ")
    if value.startswith(HIDDEN) or _NO_SECRET.fullmatch(value):
        return True
    if _PASSWORD_NAME.search(_words(name)):
        return False
    is_number = numbers and re.fullmatch(r"\d{1,5}", value)
    return bool(is_number or _NO_TOKEN.fullmatch(value.rstrip(".,;:)")))


def _hidden(text: str, mask: Mask, value_pattern: re.Pattern[str] | None = None) -> str:
    if not _HINT.search(text):
        return text

    def replaced(found: re.Match[str]) -> str:
        secret = found["secret"]
        if not secret or secret.startswith(HIDDEN) or re.fullmatch(r"\{\w+\}|\*", secret):
            return found[0]
        return found[0].removesuffix(secret) + mask(secret)

    text = _hide_named(text, mask, value_pattern)
    for form in _FORMS:
        text = form.sub(replaced, text)
    return text


def _hide_named(text: str, mask: Mask, value_pattern: re.Pattern[str] | None) -> str:
    """Hides the values in name=value, "name": value and --name value."""
    kept = []
    done = 0
    for found in _NAME.finditer(text):
        name = found["name"]
        has_value = found["separator"] or name.startswith("--")
        if found.start() < done or not has_value or not is_secret(name):
            continue
        value = (value_pattern or _value_pattern(found)).match(text, found.end())
        # Before a colon it may be a word of a sentence: "first pass: 1200 tps".
        in_sentence = found[0].lower() == "pass: "
        if value and not (
            _SWITCH.match(value[0]) or _is_harmless(name, value[0], numbers=in_sentence)
        ):
            kept += [text[done : value.start()], mask(value[0])]
            done = value.end()
    return "".join([*kept, text[done:]])


def _value_pattern(name: re.Match[str]) -> re.Pattern[str]:
    if name.string[name.start() - 1 : name.start()] in ("?", "&"):
        return _QUERY_VALUE
    if name["quote"] and name["quote"] in name[0][1:]:
        return _JSON_VALUE
    if name["quote"]:
        # The quote opened before the name, as in "--password=two words".
        return re.compile(rf"(?:\\.|[^{name['quote']}\n])+")
    return _VALUE
