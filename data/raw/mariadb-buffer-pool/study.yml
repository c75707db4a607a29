title: MariaDB's buffer pool, doublewrite and binary log
description: >-
  oltp_read_write on about 240 MB of data, on a 2-core virtual machine that also ran sysbench. The
  prices are illustrative: the machine was not this instance.
labels: {instance: m5.large, volume: gp3, volume_gb: 100}
runs:
  - match: binlog={binlog},buffer_pool_mb={buffer_pool_mb:int},doublewrite={doublewrite}/threads*-repeat{repeat:int}/sysbench.log
compare:
  - {by: buffer_pool_mb, baseline: 32, where: {doublewrite: "on", binlog: "on"}}
  - {by: doublewrite, baseline: "on", where: {buffer_pool_mb: 32, binlog: "on", threads: 8}}
  - {by: binlog, baseline: "on", where: {buffer_pool_mb: 32, doublewrite: "on", threads: 8}}
target: {tps: 500, latency_ms: 20}
