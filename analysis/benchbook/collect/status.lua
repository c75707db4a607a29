-- Writes the server's status into the file $BENCHBOOK_STATUS each second, until it is ended.
local ffi = require("ffi")
ffi.cdef([[
typedef struct { long seconds; long nanoseconds; } status_time;
int status_clock(int clock, status_time *now) asm("clock_gettime");
int status_sleep(unsigned int microseconds) asm("usleep");
]])

local STATUS = "SHOW GLOBAL STATUS"
-- MySQL and MariaDB name the column `enabled` differently, but share this one.
local METRICS = "SELECT name, count FROM information_schema.innodb_metrics"
   .. " WHERE time_enabled IS NOT NULL AND time_disabled IS NULL"

local function now()
   local time = ffi.new("status_time")
   ffi.C.status_clock(0, time)
   return tonumber(time.seconds) + tonumber(time.nanoseconds) / 1e9
end

local function listing(connection, query)
   local result, lines = connection:query(query), {}
   for n = 1, result and result.nrows or 0 do
      local row = result:fetch_row()
      lines[n] = row[1] .. "\t" .. (row[2] or ""):gsub("%c", " ") .. "\n"
   end
   return table.concat(lines)
end

local function sample()
   local file = assert(io.open(os.getenv("BENCHBOOK_STATUS"), "w"))
   file:setvbuf("no")
   local driver = sysbench.sql.driver()
   local connection = driver:connect()
   listing(connection, STATUS)
   -- INNODB_METRICS needs the PROCESS privilege.
   local has_metrics = pcall(listing, connection, METRICS)

   local function snapshot()
      connection = connection or driver:connect()
      local status = listing(connection, STATUS)
      local stamp = string.format("%.3f\n", now())
      return stamp .. status .. (has_metrics and listing(connection, METRICS) or "")
   end

   while true do
      local has_answered, text = pcall(snapshot)
      if has_answered then
         assert(file:write(text))
      elseif connection then
         -- The server may come back, and a failover test goes on.
         pcall(connection.disconnect, connection)
         connection = nil
      end
      ffi.C.status_sleep(1e6 * (1 - now() % 1))
   end
end

sysbench.cmdline.commands = { sample = { sample } }
