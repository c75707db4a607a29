"""Writes made-up samples in the layouts of iostat, vmstat, dstat and mpstat."""

import datetime
import json
from dataclasses import dataclass

START = datetime.datetime(2024, 3, 14, 23, 59, 58)
BANNER = "Linux 6.1.0 (db1) \t03/14/2024 \t_x86_64_\t(8 CPU)"
DEVICES = ("sda", "sda1", "nvme0n1")
UNITS = {"kB": 1, "MB": 1024, "sec": 0.5}
EXTENDED = {
    9: "rrqm/s wrqm/s r/s w/s r{0}/s w{0}/s avgrq-sz avgqu-sz await svctm %util",
    10: "rrqm/s wrqm/s r/s w/s r{0}/s w{0}/s avgrq-sz avgqu-sz await r_await w_await svctm %util",
    11: "r/s w/s r{0}/s w{0}/s rrqm/s wrqm/s %rrqm %wrqm r_await w_await aqu-sz svctm %util",
    12: "r/s r{0}/s rrqm/s r_await | w/s w{0}/s wrqm/s w_await | d/s d{0}/s drqm/s d_await | "
    "f/s f_await aqu-sz %util",
}


def write_kib_s(report, device=0):
    return 1024 * (10 * report + device + 1)


def stamp(report, form="%Y-%m-%d %H:%M:%S", interval=1):
    return (START + datetime.timedelta(0, report * interval)).strftime(form)


def _disk(column, report, device, unit):
    known = {
        "r/s": 5 + report,
        "w/s": 50 + device,
        f"r{unit}/s": 2048 / UNITS[unit],
        f"w{unit}/s": write_kib_s(report, device) / UNITS[unit],
        "%util": 12.25 + device,
    }
    return known.get(column, 7.77)


@dataclass(frozen=True)
class Iostat:
    version: int = 12
    unit: str = "kB"
    cpu: bool = True
    comma: bool = False
    human: bool = False
    """The layout of -h: wrapped names, then names last, then four tables."""
    time: str | None = None
    prefix: str = ""
    newline: str = "\n"

    def text(self, reports=4):
        lines = [BANNER, ""] + [line for n in range(reports) for line in self.report(n)]
        return "".join(self.prefix + line + self.newline for line in lines)

    def report(self, n):
        lines = [stamp(n, self.time)] if self.time else []
        if self.cpu:
            shares = self._numbers([10 + n % 50, 1, 5, 4, 0, 80 - n % 50])
            lines += ["avg-cpu:  %user   %nice %system %iowait  %steal   %idle", shares, ""]
        names = EXTENDED[self.version].format(self.unit)
        for table in names.split("|") if self.human else [names.replace("|", "")]:
            columns = table.split()
            rows = [("Device:" if self.version < 11 else "Device", _cells(columns))]
            rows += [
                (name, self._numbers(_disk(each, n, at, self.unit) for each in columns))
                for at, name in enumerate(DEVICES)
            ]
            for at, (name, cells) in enumerate(rows):
                if self.human and self.version >= 11:
                    lines.append(f"{cells} {name}")
                else:
                    lines += (
                        [name, " " * 13 + cells] if self.human and at else [f"{name:13}{cells}"]
                    )
            lines.append("")
        return lines

    def _numbers(self, values):
        return _cells(f"{each:.2f}".replace(".", "," if self.comma else ".") for each in values)


def _cells(texts, width=8):
    return "".join(f" {each:>{width}}" for each in texts)


def iostat_json(reports=4, indent="\t"):
    columns = EXTENDED[12].format("MB").replace("|", "").split()
    statistics = [
        {
            "timestamp": stamp(n, "%Y-%m-%dT%H:%M:%S+0000"),
            "avg-cpu": {"user": 10.5 + n, "nice": 1, "system": 5, "iowait": 4, "idle": 79.5 - n},
            "disk": [
                {"disk_device": name}
                | {each.lstrip("%"): _disk(each, n, at, "MB") for each in columns}
                for at, name in enumerate(DEVICES)
            ],
        }
        for n in range(reports)
    ]
    host = {"nodename": "db1", "number-of-cpus": 8, "date": "2024-03-14", "statistics": statistics}
    return json.dumps({"sysstat": {"hosts": [host]}}, indent=indent) + "\n"


def vmstat(reports=4, *, rhythm=21, zone=None, first=0, tail=("st",), interval=1):
    names = ["r", "b", "swpd", "free", "buff", "cache", "si", "so", "bi", "bo", "in", "cs"]
    names += ["us", "sy", "id", "wa", *tail]
    header = [
        "procs -----------memory---------- ---swap-- -----io---- -system-- ------cpu-----",
        _cells(names, 2) + (f"{zone:>20}" if zone else ""),
    ]
    lines = []
    for at, n in enumerate(range(first, first + reports)):
        row = [3, 1, 0, 900, 12, 20, 0, 0, 2048, write_kib_s(n), 700, 800, 30, 9, 40, 21]
        time = f" {stamp(n, interval=interval)}" if zone else ""
        lines += header if at % rhythm == 0 else []
        lines.append(_cells(row + [12] * len(tail), 2) + time)
    return "\n".join(lines) + "\n"


def dstat_text(reports=4):
    lines = [
        "----system---- --total-cpu-usage-- ---system-- -dsk/total-",
        "     time     |usr sys idl wai stl| int   csw | read  writ",
    ]
    lines += [
        f"{stamp(n, '%d-%m %T')}| 30   9  40  21   0| 700   12k|2048k {write_kib_s(n) // 1024:4}M"
        for n in range(reports)
    ]
    return "\n".join(lines) + "\n"


def dstat_csv(reports=4, *, program="Dstat 0.7.4", command="dstat -tcd 1", per_kib=1024):
    lines = [
        f'"{program} CSV output"',
        '"Host:","db1",,,,"User:","bench"',
        f'"Cmdline:","{command}",,,,"Date:","14 Mar 2024 23:59:58 CET"',
        '"system","total cpu usage",,,,,,"dsk/total",',
        '"time","usr","sys","idl","wai","hiq","siq","read","writ"',
    ]
    lines += [
        f"{stamp(n, '%d-%m %T')},30.5,6,40,20.5,1,2,{2048 * per_kib},{write_kib_s(n) * per_kib}"
        for n in range(reports)
    ]
    return "\n".join(lines) + "\n"


def mpstat(reports=4, form="%I:%M:%S %p"):
    names = ["%usr", "%nice", "%sys", "%iowait", "%irq", "%soft", "%steal", "%guest", "%idle"]
    lines = [BANNER]
    for n in range(reports + 1):
        times = (stamp(n, form), stamp(n + 1, form)) if n < reports else ("Average:",) * 2
        lines += ["", times[0] + _cells(["CPU", *names])]
        for cpu, user in (("all", 10 + n), ("0", 99)):
            shares = [f"{each:.2f}" for each in (user, 1, 5, 4, 1, 2, 0, 3, 74.25 - n)]
            lines.append(times[1] + _cells([cpu, *shares]))
    return "\n".join(lines) + "\n"
