import io

import pytest

from benchbook.readers import lines, settings
from benchbook.readers.source import Head, Source

VALUES = {
    "autocommit": "ON",
    "ft_boolean_syntax": '+ -><()~*:""&|',
    "init_connect": "",
    "innodb_buffer_pool_size": "134217728",
    "sync_binlog": "1",
}
STATUS = {"Aborted_clients": "0", "Uptime": "12", "wsrep_ready": "OFF"}


def tabbed(values, header="Variable_name\tValue\n"):
    return header + "".join(f"{name}\t{value}\n" for name, value in values.items())


def boxed(values):
    rule = f"+{'-' * 32}+{'-' * 22}+\n"
    rows = [f"| {name:30} | {value:20} |\n" for name, value in values.items()]
    return f"{rule}| {'Variable_name':30} | {'Value':20} |\n{rule}{''.join(rows)}{rule}"


def vertical(values):
    return "".join(
        f"{'*' * 27} {row}. row {'*' * 27}\nVariable_name: {name}\n        Value: {value}\n"
        for row, (name, value) in enumerate(values.items(), 1)
    )


FORMS = {
    "tabs": tabbed,
    "no header": lambda values: tabbed(values, ""),
    "spaces": lambda values: tabbed(values).replace("\t", "    "),
    "box": boxed,
    "session": lambda values: f"mysql> show;\n{boxed(values)}5 rows in set (0.00 sec)\n\nmysql> ",
    "vertical": vertical,
}


def format_of(text):
    head = Head(text.encode(), text)
    return next((each for each in settings.FORMATS if each.recognises(head)), None)


def read(text):
    source = Source(io.BytesIO(text.encode()))
    rows, *_ = format_of(text).read(source)
    return rows.data.to_pylist(), source


def values_in(text):
    return {row["name"]: row["value"] for row in read(text)[0]}


@pytest.mark.parametrize("write", FORMS.values(), ids=FORMS)
class TestVariables:
    def test_values(self, write):
        rows, source = read(write(VALUES))
        assert {row["name"]: row["value"] for row in rows} == VALUES
        assert not any(row["declared"] for row in rows)
        assert source.losses == []
        assert "sync_binlog" in write(VALUES).split("\n")[rows[-1]["line"] - 1]

    def test_status_is_no_setting(self, write):
        assert format_of(write(STATUS)) is None
        assert values_in(f"{write(VALUES)}\n{write(STATUS)}") == VALUES

    def test_a_cut_gives_no_wrong_value(self, write):
        text = write(VALUES | {"wait_timeout": "28800", "x_syntax": "a | b"})
        for end in range(text.index("wait_timeout"), len(text)):
            found = values_in(text[:end])
            assert found.get("wait_timeout", "28800") == "28800"
            assert found.get("x_syntax", "a | b") == "a | b"

    def test_secrets_are_hidden(self, write):
        secrets = {
            "wsrep_sst_auth": "sst:hunter2",
            "x_url": "ldap://a:hunter2@b",
            "secure_auth": "ON",
        }
        found = values_in(write(VALUES | secrets))
        assert [found[name] for name in secrets] == ["***", "ldap://a:***@b", "ON"]


def test_a_plugins_status_is_no_setting():
    assert format_of(boxed({"wsrep_apply_oooe": "0.1", "wsrep_cluster_size": "3"})) is None


def test_one_variable_with_its_header_is_enough():
    assert values_in("VARIABLE_NAME\tVARIABLE_VALUE\nSYNC_BINLOG\t0\n") == {"sync_binlog": "0"}


def test_another_statements_box_holds_no_settings():
    other = boxed({"alice": "localhost"}).replace("Variable_name", "user         ")
    assert values_in(f"{boxed(VALUES)}mysql> select;\n{other}") == VALUES


def test_a_remark_beside_a_box_is_no_part_of_the_value():
    text = boxed({"sync_binlog": "1"}).replace(" |\n+", " |  <- safe\n+")
    assert values_in(text) == {"sync_binlog": "1"}


def test_a_cell_can_span_lines():
    assert values_in(boxed({"gtid_purged": "a:1-5,\nb:1", "port": "1"})) == {
        "gtid_purged": "a:1-5,b:1",
        "port": "1",
    }


def test_an_option_file():
    rows, source = read(
        """
        # tuned
        [client]
        port = 1
        password = hunter2
        [MySQLd]
        Innodb-Buffer-Pool-Size = 1G
        loose-rocksdb_options = "a=1;b=#2"  # quoted
        sync_binlog=0 # inline
        ;port = 2
        skip-log-bin
        skip-name-resolve
        innodb_file_per_table
        report-password = hunter2
        what is this?
        !includedir /etc/mysql/conf.d
        [mysqld_safe]
        nice = 0
        [mysqld-5.7]
        query_cache_size = 0
        [server]
        innodb_buffer_pool_size = 2G
        """
    )
    assert [(row["line"], row["name"], row["value"]) for row in rows] == [
        (8, "rocksdb_options", "a=1;b=#2"),
        (9, "sync_binlog", "0"),
        (11, "log_bin", "OFF"),
        (12, "skip_name_resolve", "ON"),
        (13, "innodb_file_per_table", "ON"),
        (14, "report_password", "***"),
        (22, "innodb_buffer_pool_size", "2G"),
    ]
    assert all(row["declared"] for row in rows)
    assert (source.unrecognised_lines, source.first_unrecognised_line) == (1, 15)
    assert "includes" in source.notes[0]
    assert "[mysqld-5.7]" in source.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "[client]\npassword=hunter2\n",
        "[server]\nhttp_port = 3000\n",
        "#!/bin/sh\ncat >my.cnf <<END\n[mysqld]\nsync_binlog=1\nEND\n",
        "We set this:\n[mysqld]\nIt was quick.\nThen we left.\n",
        "autocommit  is on, they say\n",
    ],
)
def test_other_text_is_not_recognised(text):
    assert format_of(text) is None


def test_the_settings_in_the_corpus(corpus):
    studies = corpus / "studies"
    dumps, declared = sorted(studies.rglob("*.vars.txt")), sorted(studies.rglob("*.cnf*"))
    assert dumps
    assert declared
    for path in dumps + declared:
        text = lines.decode(path.read_bytes())
        rows, source = read(text)
        assert format_of(text).kind == ("variables" if path in dumps else "my.cnf")
        assert (source.losses, source.unrecognised_lines) == ([], 0), path
        assert "max_connections" in [row["name"] for row in rows]
        if path in dumps:
            assert len(rows) == text.count("\n"), path
