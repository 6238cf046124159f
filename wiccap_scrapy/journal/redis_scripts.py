"""The Lua that changes a journal in Redis. Each script is one transaction, and is safe to send twice."""

FORMAT_VERSION = 1
KEYS = ("meta", "tasks", "pending", "waiting", "leases", "rows", "visits", "sessions")
LOST = "WDMLOST"
BEHIND = "WDMBEHIND"
LATER = "WDMLATER"

# `pending`, `waiting` and `rows` have one score, so Redis sorts them as text. Time is the server's, as clocks differ.
_HEAD = """
local meta, tasks, pending, waiting, leases, rows, visits, sessions = unpack(KEYS)
local id, worker, seen, lease, expiry = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function add(address, task, is_kept)
  redis.call('HSET', tasks, address, task)
  redis.call('ZADD', pending, 0, address)
  if is_kept then redis.call('ZADD', leases, now + lease, address) else redis.call('ZADD', waiting, 0, address) end
end

local function put_back(address)
  if redis.call('ZREM', leases, address) == 1 then redis.call('ZADD', waiting, 0, address) end
end

local function keep_alive()
  for _, key in ipairs(KEYS) do redis.call('PEXPIREAT', key, now + expiry) end
end

local function reply(left, settled, value)
  if settled ~= seen then redis.call('HSET', meta, worker, settled) end
  return {left, settled, redis.call('ZRANGE', pending, 0, 0)[1] or false, value}
end
"""
# A key that was evicted would otherwise read as a run with nothing left to do. Redis also notes how far each worker
# has seen the run go, so one that comes back from an older snapshot is found out, whatever others have done since.
_CHECKED = f"""{_HEAD}
local noted = redis.call('HMGET', meta, 'id', 'pending', 'settled', 'rows', 'visits', worker, 'session_keys')
local left, settled, written = tonumber(noted[2]), tonumber(noted[3]), tonumber(noted[4])
local function refuse(reason)
  redis.call('HDEL', meta, '')  -- It changes nothing, but a replica, which may only be catching up, says READONLY.
  return redis.error_reply(reason)
end
if noted[1] ~= id
  or redis.call('HLEN', tasks) ~= left or redis.call('ZCARD', pending) ~= left
  or redis.call('ZCARD', waiting) + redis.call('ZCARD', leases) ~= left
  or redis.call('ZCARD', rows) ~= written or redis.call('SCARD', visits) ~= tonumber(noted[5])
  or redis.call('HLEN', sessions) ~= tonumber(noted[7] or 0) then
  return refuse('{LOST} keys are missing')
end
if tonumber(noted[6] or 0) < seen then return refuse('{BEHIND} writes are missing') end
"""

JOIN = f"""{_HEAD}
if redis.call('EXISTS', meta) == 0 then
  redis.call('HSET', meta, 'format', {FORMAT_VERSION}, 'id', id, 'about', ARGV[8], 'worked_at', time[1],
    'pending', 1, 'settled', 0, 'rows', 0, 'visits', 0)
  redis.call('UNLINK', unpack(KEYS, 2))
  add(ARGV[6], ARGV[7])
  keep_alive()
end
local noted = redis.call('HMGET', meta, 'format', 'pending', 'settled', 'id', 'about', 'worked_at')
if tonumber(noted[1]) > {FORMAT_VERSION} then return redis.error_reply('{LATER} format') end
return reply(tonumber(noted[2]), tonumber(noted[3]), {{unpack(noted, 4)}})
"""

# It does what `Turns` does. The JSON of a task in an own session ends with its place, which is an array.
TAKE = f"""{_CHECKED}
for _, address in ipairs(redis.call('ZRANGEBYSCORE', leases, '-inf', now)) do put_back(address) end
local function is_own(task) return string.sub(task, -2) == ']]' end
local taken = {{}}
local lowest = redis.call('ZRANGE', pending, 0, 0)[1]
local is_exclusive = lowest and is_own(redis.call('HGET', tasks, lowest))
for index, address in ipairs(redis.call('ZRANGEBYLEX', waiting, '-', '+', 'LIMIT', 0, ARGV[6])) do
  local task = redis.call('HGET', tasks, address)
  if (is_exclusive or is_own(task)) and redis.call('ZCARD', leases) > 0 then break end
  redis.call('ZADD', leases, now + lease, address)
  redis.call('ZREM', waiting, address)
  taken[index] = task
end
if #taken > 0 then keep_alive() end
local version = tonumber(redis.call('HGET', meta, 'sessions') or 0)
local is_wanted = version ~= tonumber(ARGV[7]) and (#taken > 0 or ARGV[6] == '0')
return reply(left, settled, {{taken, version, is_wanted and redis.call('HGETALL', sessions)}})
"""

RENEW = f"""{_CHECKED}
for index = 6, #ARGV do redis.call('ZADD', leases, 'XX', now + lease, ARGV[index]) end
keep_alive()
return reply(left, settled, 0)
"""

RELEASE = f"""{_CHECKED}
for index = 6, #ARGV do put_back(ARGV[index]) end
keep_alive()
return reply(left, settled, 0)
"""

# A full Redis refuses only a script's first write, and only one that takes memory. So such a write comes first.
SETTLE = f"""{_CHECKED}
local address = ARGV[6]
if redis.call('HEXISTS', tasks, address) == 0 then return reply(left, settled, 0) end
local new_rows, marks, children, changes = unpack(cjson.decode(ARGV[7]))
left, settled = left - 1 + #children, settled + 1
redis.call('HSET', meta, 'pending', left, 'settled', settled, 'rows', written + #new_rows, 'worked_at', time[1])
for index, row in ipairs(new_rows) do
  redis.call('ZADD', rows, 0, row[1] .. string.format(' %012d', written + index) .. row[2])
end
for _, mark in ipairs(marks) do redis.call('HINCRBY', meta, 'visits', redis.call('SADD', visits, mark)) end
redis.call('HDEL', tasks, address)
for _, key in ipairs({{pending, waiting, leases}}) do redis.call('ZREM', key, address) end
for _, child in ipairs(children) do add(unpack(child)) end
for key, value in pairs(changes) do
  if value == cjson.null then redis.call('HDEL', sessions, key) else redis.call('HSET', sessions, key, value) end
end
if next(changes) then
  redis.call('HINCRBY', meta, 'sessions', 1)
  redis.call('HSET', meta, 'session_keys', redis.call('HLEN', sessions))
end
keep_alive()
return reply(left, settled, 1)
"""

HAS_VISITED = f"{_CHECKED} return reply(left, settled, redis.call('SISMEMBER', visits, ARGV[6]))"

READ = f"{_CHECKED} return reply(left, settled, redis.call('ZRANGEBYLEX', rows, ARGV[6], ARGV[7], 'LIMIT', 0, ARGV[8]))"
