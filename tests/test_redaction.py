import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchbook.redaction import Redactor, is_secret, redact

TEMPLATES = (
    "sysbench --mysql-password={} --threads=8 run",
    "sysbench --pgsql-password {} run",
    "mysql -uroot -p{} -e 'select 1'",
    "MYSQL_PWD={} mysql",
    "export PGPASSWORD={}",
    "host=db1 password = {} port=5432",
    "https://admin:{}@pmm.example.org/graph",
    "root:{}@tcp(127.0.0.1:3306)/sbtest",
    "DATA_SOURCE_NAME=root:{}@(db1:3306)/",
    "root:{}@db1",
    "https://pmm.example.org/api?token={}&step=5",
    "curl -u admin:{} https://pmm.example.org",
    "sshpass -p {} ssh db1",
    "Authorization: {}",
    "wsrep_sst_auth={}",
    "pt-heartbeat h=db1,P=3306,u=root,p={},D=sbtest",
    "pt-kill p={},u=root",
    "DBPASS={} ./run.sh",
    "rootpw: {}",
    "API key: {}",
    "<password>{}</password>",
    "redis-benchmark -h db1 -a {} -n 1000",
    "mongosh -u root -p {} db1",
    "sqlcmd -U sa -P {}",
)


@pytest.mark.parametrize("template", TEMPLATES)
@pytest.mark.parametrize("secret", ["hunter2", "p@ss/w:rd!", "1234"])
def test_a_secret_is_hidden_and_the_rest_kept(template, secret):
    assert redact(template.format(secret)) == template.format("***")


@pytest.mark.parametrize(
    "text",
    [
        "--mysql-password='one hunter2' run",
        '--mysql-password="a \\" hunter2" run',
        "--mysql-password=one\\ hunter2 run",
        '"--mysql-password=one hunter2" run',
        "--password 'cut off hunter2",
        "-p'one hunter2'",
        "['--pass', 'one hunter2']",
        "['mysql', '-phunter2']",
        '{"apiKey": "one hunter2", "step": 5}',
        "curl -H 'Authorization: Basic hunter2' x",
        "curl -u 'admin:one hunter2' x",
        "sent Bearer hunter2",
        "redis://:hunter2@db1",
        "mysql://root:123/hunter2@db1",
        "https://hunter2hunter2hunter2@example.org/",
        "Server=db1;Uid=root;Pwd=hunter2;",
        "CREATE USER sb IDENTIFIED WITH caching_sha2_password BY 'one hunter2'",
        "CHANGE MASTER TO MASTER_PASSWORD='hunter2'",
        "CREATE ROLE sb PASSWORD 'hunter2'",
        "the root password is hunter2",
        "pw hunter2",
        "token hunter2hunter2",
        "password => 'hunter2'",
        "sqlplus -s scott/hunter2@orcl",
        "https://hooks.slack.com/services/T01/B02/hunter2",
        "mysql -h perf -phunter2",
        "iostat 1 & mysql -phunter2",
        "ssh -t db1 mysql -phunter2",
        "rejected glsa_hunter2hunter2hunter2_5b582697",
    ],
)
def test_other_forms(text):
    assert "hunter2" not in redact(text)


def test_a_word_of_a_sentence_or_a_heading_may_give_a_secret_away():
    assert redact("the password was OpenSesame at first") == "the password was *** at first"
    assert Redactor().value("Password (root)", "sesame") == "***"


@pytest.mark.parametrize(
    "text",
    [
        "sysbench oltp_read_write --mysql-port=3306 --percentile=99 run",
        "Access denied for user 'sb'@'db1' (using password: YES)",
        "mysql -p -u root",
        "--mysql-password --threads=8",
        "--mysql-password= --threads=8",
        "root@db1:/mnt/data# ls",
        "http://pmm.example.org:8080/graph?from=10:00",
        "the password is wrong",
        "n=3,p=0.05; a token bucket; Password Validation",
        "first pass: 1200 tps, second pass: warm; pass=2",
        "auth=caching_sha2_password ms_per_token=1234",
        "iostat -x -pALL 1; psql -h db1 -p5432; gcc -O2 -pthread",
        "mysql:8.0@sha256:9f86d081884c gp3:3000@125 10:30@db1",
        '{"password": "***", "dsn": "root:***@db1"}',
    ],
)
def test_harmless_text_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "name",
    ["password", "MYSQL_PWD", "PGPASSWORD", "--pmm-token", "apiKey", "s3_secret_key", "password2"],
)
def test_secret_names(name):
    assert is_secret(name)


@pytest.mark.parametrize(
    "name", ["password_history", "innodb_ft_max_token_size", "delay_key_write", "bypass", "author"]
)
def test_harmless_names(name):
    assert not is_secret(name)


@given(st.lists(st.sampled_from(TEMPLATES), max_size=4), st.sampled_from([" ", "\n", " && "]))
def test_several_secrets_in_one_text(templates, separator):
    hidden = redact(separator.join(template.format("hunter2") for template in templates))
    assert "hunter2" not in hidden
    assert redact(hidden) == hidden


@pytest.mark.parametrize(
    ("path", "hidden"),
    [
        ("password=my_hunter2/t8.log", "password=***/t8.log"),
        ("run_password=hunter2_threads=8.log.gz", "run_password=***_threads=8.log.gz"),
        ("token=hunter2-t8-iostat.txt", "token=***-t8-iostat.txt"),
        ("token=hunter2_t{n:int}.*", "token=***_t{n:int}.*"),
        ("root:hunter2@db1/a", "root:***@db1/a"),
        ("password=*/pass=2/auth={auth}/my-perf.log", "password=*/pass=2/auth={auth}/my-perf.log"),
    ],
)
def test_a_name_keeps_all_but_its_secret(path, hidden):
    assert Redactor().path(path) == hidden
    assert Redactor().path(hidden) == hidden
