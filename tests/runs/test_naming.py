import pytest
from hypothesis import given, settings

from benchbook.runs.labels import RESERVED
from benchbook.runs.naming.inference import Log, read_paths
from path_layouts import PARTS, any_layout, grid

STAMPS = ["2026-03-14-09-30", "2026-03-15-11-05"]


def labels_of(runs):
    readings = read_paths(Log(*run) for run in runs)
    names = {name: None for reading in readings.values() for name in reading.labels}
    return [names | readings[run[0]].texts for run in runs]


def values_of(runs):
    """Each label's values in order of appearance, with - for an absent one."""
    rows = labels_of(runs)
    return {name: " ".join(dict.fromkeys(row[name] or "-" for row in rows)) for name in rows[0]}


@pytest.mark.parametrize(
    "runs",
    [
        grid("run{t}/sysbench.txt"),
        grid("run{t}.log", threads=(1, 2)),
        grid("Tier2G_RW_{t}th.txt"),
        grid("load_{t}_threads/load_{t}_threads.log.gz"),
        grid("{t}T.log"),
        [("01.log", 1), ("02.log", 8), ("03.log", 64)],
        [(f"{STAMPS[0]}.log", 1), (f"{STAMPS[1]}.log", 8)],
        [*grid("res{t}.txt"), ("res256.txt", None)],
        [(f"{STAMPS[0]}-4.log", 4), (f"{STAMPS[1]}-16.log", 16)],
        [("all.log", 1), ("all.log", 1), ("all.log", 8)],
    ],
)
def test_one_sweep_has_no_labels(runs):
    assert labels_of(runs) == [{}] * len(runs)


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (grid("mysql57.BP{}/thr{t}/res.txt", [5, 60]), {"bp": "5 60"}),
        (grid("Tier{}G_{t}th.txt", [2, 32]), {"tier": "2 32"}),
        (grid("pool{}/{t}.log", ["512M", "2G"]), {"pool": "512M 2G"}),
        (grid("{}tables_{t}.log", [1, 10]), {"tables": "1 10"}),
        (grid("bp{}_t{t}.log", [4, 16], threads=(4, 16)), {"bp": "4 16"}),
        (
            grid("engine={},io_capacity={}/t={t}.txt", ["x", "y"], [200, 900]),
            {"engine": "x y", "io_capacity": "200 900"},
        ),
        (
            grid("flush={}_bp={}_{t}.txt", ["O_DIRECT", "fsync"], [1, 2]),
            {"flush": "O_DIRECT fsync", "bp": "1 2"},
        ),
        (
            grid("buffer_pool_{}G_doublewrite_{}/threads_{t}", [8, 16], ["on", "off"]),
            {"buffer_pool": "8 16", "doublewrite": "on off"},
        ),
        (
            grid("res-{}-{}-binlog-{t}", ["EXT4", "XFS"], ["full", "no"]),
            {"filesystem": "EXT4 XFS", "binlog": "full no"},
        ),
        (
            grid("{}_{}_{t}.log", ["innodb", "rocksdb"], ["oltp_read_only", "oltp_insert"]),
            {"engine": "innodb rocksdb", "test": "oltp_read_only oltp_insert"},
        ),
        (
            grid("{}/{t}.log", ["mysql57", "mysql80", "mariadb10"]),
            {"server": "mysql mariadb", "version": "57 80 10"},
        ),
        (grid("{}{}/{t}.log", "ab", [10, 20]), {"folder": "a b", "number": "10 20"}),
        (grid("{}_{t}.log", ["base", "fast", "fast_io"]), {"variant": "base fast fast_io"}),
        (
            grid("{}{}_{t}.log", ["base", "fast"], ["", "_io"]),
            {"variant": "base fast", "io": "no yes"},
        ),
        (grid("{}/t{t}.log", ["a3f9c21", "77be0d1"]), {"commit": "a3f9c21 77be0d1"}),
        (
            grid("{}_t{t}_{}.log", ["mysql", "tidb"], [1, 2]),
            {"server": "mysql tidb", "number": "1 2"},
        ),
        (grid("{}-numa/{t}.log", ["enabled", "disabled"]), {"numa": "enabled disabled"}),
        (grid("res.{t}.{}.log", [10, 20]), {"number": "10 20"}),
        (
            grid("{}_{t}.log", ["c5.2xlarge", "db.r6g.large", "n2-standard-8"]),
            {"instance": "c5.2xlarge db.r6g.large n2-standard-8"},
        ),
        (
            grid("{}sz{}_{t}.txt", ["", "innodb/"], [10, 20]) + grid("iops{}_{t}.txt", [10, 50]),
            {"engine": "- innodb", "sz": "10 20 -", "iops": "- 10 50"},
        ),
        (
            grid("rate{}_start{}_{t}", [10, 20], [5, 6]),
            {"rate_label": "10 20", "start_label": "5 6"},
        ),
    ],
)
def test_labels_are_named_after_the_text_beside_them(runs, expected):
    assert values_of(runs) == expected


def test_parts_that_follow_another_label_are_left_out():
    runs = grid("{}/{t}.log", ["mysql/8.4.8", "mariadb/11.4.10-ubu2404"])
    assert values_of(runs) == {"server": "mysql mariadb"}
    runs = grid("sync{}/{t}.log", [f"0-{STAMPS[0]}", f"1000-{STAMPS[1]}"])
    assert values_of(runs) == {"sync": "0 1000"}


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (grid("run{}_thr{t}.log", [1, 2, 3]), {"repeat": "1 2 3"}),
        (grid("run{}_threads_{t}.log", [1, 2, 3], threads=[2]), {"repeat": "1 2 3"}),
        (grid("bp{}_threads{t}.log", [4, 16]), {"bp": "4 16"}),
        (grid("purge_threads_{}/run{t}.log", [4, 16]), {"purge_threads": "4 16"}),
        (grid("innodb_io_threads={}/{t}.log", [4, 16]), {"innodb_io_threads": "4 16"}),
        (
            grid("io_threads_{}/{}.log", [4, 8], "ab", threads=[4]),
            {"io_threads": "4 8", "variant": "a b"},
        ),
        ([("bp4/t4.log", 4), ("bp8/t8.log", 8)], {"bp": "4 8"}),
        ([("conc4/t4.log", 4), ("conc8/t8.log", 8)], {}),
        ([("max_conn_8.log", 8), ("max_conn_64.log", 64)], {"max_conn": "8 64"}),
    ],
)
def test_a_number_that_equals_the_threads_by_chance_keeps_its_meaning(runs, expected):
    assert values_of(runs) == expected


def test_a_coarser_part_stays():
    runs = grid("{}/{t}.log", ["old/bp10", "old/bp20", "new/bp30"])
    assert values_of(runs) == {"folder": "old new", "bp": "10 20 30"}


@pytest.mark.parametrize("counter", ["repeat{}", "try{}", "iter_{}", "run{}", "r{}", "Run-{}"])
def test_counted_repeats(counter):
    assert values_of(grid(f"{counter}/thr{{t}}.log", [1, 2, 3])) == {"repeat": "1 2 3"}


@pytest.mark.parametrize(
    "stamps",
    [
        STAMPS,
        ["03142026_0930", "03142026_1105"],
        ["1773480601", "1773480977"],
        ["2026-03-14_0900", "2026-03-14_1000"],
        ["2026-03-14T1000", "2026-03-14T2000"],
        ["03-14-2026-09-30", "03-14-2026-14-45"],
    ],
)
def test_time_stamps_are_repeats_where_all_else_is_equal(stamps):
    runs = grid("{}_{}.zip/{t}.log", ["c5.large", "c6g.large"], stamps)
    assert values_of(runs) == {"instance": "c5.large c6g.large", "repeat": " ".join(stamps)}


@pytest.mark.parametrize(
    "runs",
    [
        [("innodb/res.txt", 32), ("rocks/res.txt", 72), ("toku/res.txt", 96)],
        [("ro1.txt", 1), ("rw16.txt", 16)],
        [("nodes1.txt", 16), ("nodes2.txt", 32), ("nodes3.txt", 48)],
        [("run1.txt", None), ("run4.txt", None), ("run16.txt", None)],
        [("iter1000.txt", 8), ("iter5000.txt", 8)],
        [("r1w1/a.txt", 8), ("r2w1/a.txt", 8)],
        [("test1.txt", 8), ("test2.txt", 8)],
        [("1.txt", 8), ("2.txt", 8), ("3.txt", 8)],
        [("size10000000.txt", 8), ("size20000000.txt", 8)],
        [("res.txt", 8), ("res.log", 8)],
        [("a-b.txt", 8), ("a+b.txt", 8), ("A-b.txt", 8)],
    ],
)
def test_different_things_are_never_pooled(runs):
    rows = [tuple((row | {"repeat": None}).items()) for row in labels_of(runs)]
    assert len(set(rows)) == len(runs)


@pytest.mark.parametrize(
    ("template", "values"),
    [
        ("mariadb-{}-2025-03-01", "10.11 11.10"),
        ("mariadb-{}-2025-03-01", "10-11 11-10"),
        ("mariadb_{}_2025-03-01", "10_11 11_10"),
        ("mariadb_{}_20250301", "10_11 11_10"),
        ("2025-03-01_{}", "1234 2345 3456"),
        ("2025-03-01_{}", "1000 2000"),
        ("2025-03-01_{}", "1024 2048"),
        ("2025-03-01_{}", "100000 200000"),
        ("2025-03-01_{}", "10.11.10 10.11.11"),
        ("2025-03-01_{}", "16_16 16_32"),
        ("2025-03-01_09-30-{}", "16 32"),
        ("2025-03-01_{}_iops", "1125 1225"),
        ("mix_{}", "10:50 20:50 70:30"),
        ("tables_{}_2000", "10_10 10_20"),
        ("pool_{}", "1610612736 1879048192"),
        ("nightly-{}", "20250301 20250401"),
        ("iter{}", "1 1000"),
        ("retry={}", "0 5"),
        ("max_retry_{}", "1 2"),
        ("run_{}_nodes", "1 2 3"),
    ],
)
def test_settings_that_resemble_stamps_or_counters_are_no_repeats(template, values):
    runs = grid(f"{template}.log", values.split(), threads=[8])
    rows = {tuple((row | {"repeat": None}).items()) for row in labels_of(runs)}
    assert len(rows) == len(runs)


@pytest.mark.parametrize(
    ("name", "written", "expected"),
    [
        ("volume_iops", "6k 12k", "6000 12000"),
        ("volume_iops", "500 1.5K", "500 1500"),
        ("volume_iops", "6,000 12_000", "6,000 12,000"),
        ("volume_gb", "1T 2T", "1T 2T"),
        ("volume_gb", "500GiB 1t", "500 1t"),
        ("volume_mibps", "125M 250M", "125 250"),
        ("volume_mibps", "1Gbps 2Gbps", "1Gbps 2Gbps"),
        ("memory_gb", "512M 768M", "512M 768M"),
        ("cpus", "500m 1500m", "500m 1500m"),
        ("hourly_cost", "50c 70c", "50c 70c"),
        ("hourly_cost", "0_5 1_5", "0,5 1,5"),
        ("delay", "500ms 2s", "500ms 2s"),
    ],
)
def test_a_quantity_never_becomes_another_number(name, written, expected):
    assert values_of(grid(f"{name}={{}}/{{t}}.log", written.split())) == {name: expected}


def test_labels_for_costs_stay_though_they_follow_another():
    runs = grid("{}/{t}.log", ["disk=a,gp2,nodes=1", "disk=b,gp3,nodes=3"])
    assert values_of(runs) == {"disk": "a b", "volume": "gp2 gp3", "nodes": "1 3"}


def test_a_log_whose_threads_belie_its_name_stands_apart_from_its_sweep():
    rows = labels_of([*grid("threads{t}.log"), ("threads64.log", 32)])
    assert rows[0] == rows[1] == rows[2] != rows[3]


def test_one_fact_is_one_column_wherever_the_names_put_it():
    paths = [
        "a/mysql-8.4.3.pool64/log.txt",
        "a/mariadb-pool16GB.NVME/log.txt",
        "a/mysql-pool16.SSD.cap3000/log.txt",
        "a-mariadb-11.4.3-pool16-NVMe/cap9000/log.txt",
        "a-mariadb-11.4.2-pool64-NVMe/cap3000/log.txt",
    ]
    assert values_of([(path, 8) for path in paths]) == {
        "server": "mysql mariadb",
        "version": "8.4.3 - 11.4.3 11.4.2",
        "pool": "64 16",
        "disk": "- NVMe SSD",
        "cap": "- 3000 9000",
    }
    folders = ["2table/box-300k/RW-300k", "9table/box-3M/RW", "vm/2tables/rows3m/RW-2TABLE-3M"]
    found = values_of(grid("{}-{t}T", [*folders, "vm/9table/rows300k/RW"]))
    assert (found["rows"], found["tables"]) == ("300k 3M", "2 9")
    assert len(found) == 3
    runs = grid("res{}/{t}.log", ["", "-mem", "-rocks-mem", "-rocks-mem-GP2T", "-mem-GP2TB"])
    assert values_of(runs) == {"engine": "- rocks", "mem": "no yes", "gp2t": "no yes"}


def test_two_facts_of_one_sort_stay_two():
    runs = grid("bp_{}G/redo_{}G_t{t}.log", [2, 8], [2, 8])
    assert values_of(runs) == {"bp": "2 8", "redo": "2 8"}


@pytest.mark.parametrize("stray", ["tests/db/tokudb.res", "notes.txt"])
def test_a_stray_file_does_not_relabel_the_rest(stray):
    runs = grid("perf_buffer_pool_{}G_numa_{}.{t}.res", [8, 16], ["on", "off"])
    *rest, odd = labels_of([*runs, (stray, 1)])
    assert rest == [row | {"file": None} for row in labels_of(runs)]
    assert odd["file"] == stray


def test_the_load_in_a_name_is_no_label():
    assert values_of(grid("sb.{}.{t}.res", ["ro", "rw.20", "rw.80"])) == {"test": "ro rw.20 rw.80"}
    assert values_of([(f"res_rate{rate}.txt", 8, rate) for rate in (10, 60, 110)]) == {}


@pytest.mark.parametrize(
    "occasions",
    [
        "14Mar2025 02-Apr-2025",
        "Fri_Mar_14_10:22:01_UTC_2025 Sat_Mar_15_11:02:41_UTC_2025",
        "2025/03/14 2025/04/02",
        "1741234567123 1741239967456",
        "first_run second_run",
        "run11 run12 run13",
        "seed7 seed42",
        "loop1 loop2",
        "cycle1 cycle2",
        "run_id=1 run_id=2",
        "250314 250315",
        "2025-3-4 2025-3-14",
        "2025-03-14/10-22-01 2025-03-14/11-42-07",
        "2025-03-14T10:22:01.123456 2025-03-14T11:42:07.991234",
        "2025年03月14日 2025年03月15日",
    ],
)
def test_other_ways_to_mark_repeats(occasions):
    found = values_of(grid("{}/{}/t{t}.log", ["xfs", "zfs"], occasions.split()))
    assert list(found) == ["filesystem", "repeat"]


def test_what_only_marks_the_steps_of_a_sweep_is_no_label():
    assert values_of([("sb.20484.out", 1), ("sb.20657.out", 8), ("sb.21003.out", 64)]) == {}
    assert values_of([("single.txt", 1), ("multi.txt", 8)]) == {}
    assert values_of([("single.txt", 8), ("multi.txt", 8)]) == {"variant": "single multi"}
    assert len(values_of([("101114.log", 8), ("110405.log", 8), ("110803.log", 8)])) == 1


@pytest.mark.parametrize(
    ("names", "label", "values"),
    [
        ("bp8 bp16 default", "bp", "8 16 default"),
        ("my5651 my8044 ma101114", "server", "my5651 my8044 ma101114"),
        ("inno-sync1-min LZ4-bin-sync1-cgroup", "engine", "inno LZ4-bin"),
        ("retry3 retry4 retry5", "retry", "3 4 5"),
        ("gcc11 gcc12 clang", "folder", "gcc11 gcc12 clang"),
        ("01_base 02_big_redo 03_no_sync", "folder", "base big_redo no_sync"),
        ("r5_large r6g-xlarge c6i2xlarge", "instance", "r5.large r6g.xlarge c6i.2xlarge"),
        ("10k_rows 20k_rows", "rows", "10k 20k"),
        ("nodes/1 nodes/2 nodes/3", "nodes", "1 2 3"),
        ("rw.22 rw.100", "rw", "22 100"),
        ("sz10 sz20 sz", "sz", "10 20 -"),
        ("cpu memory fileio", "test", "cpu memory fileio"),
    ],
)
def test_one_place_in_the_names_is_one_label(names, label, values):
    assert values_of(grid("{}/t{t}.log", names.split())) == {label: values}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("MySQL mysql_ssl MariaDB mariadb_ssl", {"server": "MySQL MariaDB", "ssl": "no yes"}),
        ("res res_huge res_numa res_huge_numa", {"huge": "no yes", "numa": "no yes"}),
        ("res res_old res_new", {"variant": "plain old new"}),
        ("binlog no_binlog", {"binlog": "yes no"}),
        ("res res_cpus", {"variant": "plain cpus"}),
        ("bp1 bp2 bp3 bp4 bp5 bp5_old", {"bp": "1 2 3 4 5", "folder": "- old"}),
    ],
)
def test_a_name_that_lacks_a_word_gets_a_value_unless_the_word_is_a_stray(names, expected):
    assert values_of(grid("{}/t{t}.log", names.split())) == expected


@pytest.mark.parametrize(
    ("names", "may_count"),
    [
        *(
            (each, True)
            for each in ("0 1 2", "res res_2", "run_a run_b", "run3 run5", "job71 job95")
        ),
        *((each, False) for each in ("1 2", "2 4 6", "a b c", "1G 2G 3G", "run_57 run_80")),
        *((each, False) for each in ("1_node 2_node 3_node", "1_base 2_redo 3_sync")),
    ],
)
def test_which_numbers_may_only_count_repeats(names, may_count):
    readings = read_paths(Log(f"{name}/out.log", 64) for name in names.split())
    assert {bool(each.counter) for each in readings.values()} == {may_count}


def test_an_ending_that_is_never_optional_belongs_to_the_name():
    tests = ["scan", "insert", "update", "delete", "hot-points"]
    tests += [f"{a}-{b}-{c}" for a in ("points", "range") for b in ("in", "out") for c in "xy"]
    assert [len(each.split()) for each in values_of(grid("{}.{t}.log", tests)).values()] == [13]


def test_no_runs():
    assert labels_of([]) == []


@settings(max_examples=300)
@given(any_layout(PARTS))
def test_any_paths_stay_apart_under_valid_names_in_any_order(runs):
    rows = labels_of(runs)
    assert all(name.isidentifier() and name not in RESERVED for name in rows[0])
    told = {(tuple(row.items()), threads) for row, (_, threads) in zip(rows, runs, strict=True)}
    assert len(told) == len(set(runs))
    assert labels_of(runs[::-1]) == rows[::-1]
