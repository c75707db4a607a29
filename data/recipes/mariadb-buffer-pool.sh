#!/usr/bin/env bash
# Records the mariadb-buffer-pool study into the folder given. About 25 minutes; needs benchbook.
out=${1:?usage: mariadb-buffer-pool.sh FOLDER}
. "$(dirname "$0")/services.sh"

oltp=(sysbench oltp_read_write --mysql-host=127.0.0.1 --mysql-port=13306 --mysql-user=root
  --tables=4 --table-size=250000 --rand-type=uniform)

# measure POOL_MB DOUBLEWRITE BINLOG THREADS, on a server that is started anew and warmed up.
measure() {
  # With a small redo log, pages are written as fast as they are changed within seconds.
  local options=(--innodb-buffer-pool-size="$1M" --innodb-doublewrite="$2" --innodb-log-file-size=16M)
  [ "$3" = off ] || options+=(--log-bin=binlog --sync-binlog=1)
  kill "$server" && wait "$server"
  start_server db 13306 "${options[@]}"
  "${oltp[@]}" --threads=2 prewarm >/dev/null
  "${oltp[@]}" --threads=8 --time=12 run >/dev/null
  benchbook record --out "$out" --threads "$4" --repeats "$repeat" \
    --label buffer_pool_mb="$1" --label doublewrite="$2" --label binlog="$3" -- \
    "${oltp[@]}" --time=40 run
  sql db 'show global variables' >"$out/binlog=$3,buffer_pool_mb=$1,doublewrite=$2/variables.txt"
}

start_server db 13306 --innodb-buffer-pool-size=512M
sql db 'create database sbtest'
"${oltp[@]}" --threads=2 prepare >/dev/null
start_monitoring db:13306

# Repeats are the outer loop, so that a slow spell of the machine does not hit one setting alone.
for repeat in 1 2 3; do
  measure 32 on on 1,2,8,32
  measure 32 off on 8
  measure 32 on off 8
  measure 512 on on 1,2,8,32
done
export_series "$out/metrics.jsonl.gz" \
  "$node_series|mysql_global_status_(questions|innodb_data_written|innodb_os_log_written)"
gzip -9n "$out"/*/*/status.log
