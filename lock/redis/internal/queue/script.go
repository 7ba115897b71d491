package queue

import (
	"context"

	goredis "github.com/redis/go-redis/v9"
)

// Script is the server's side of the lock. A *goredis.Script is one.
type Script interface {
	Run(ctx context.Context, c goredis.Scripter, keys []string, args ...any) *goredis.Cmd
}

// NewScript makes the Script. The extension is Lua that runs after the
// definitions below, and may replace them or add an operation.
func NewScript(extension string) *goredis.Script {
	return goredis.NewScript(definitions + extension + dispatch)
}

// Two sorted sets hold the places: the line by rank, and the expiries by the
// server's time in milliseconds. A place is named CLIENT.CLAIM. An operation
// returns a number that is 0 for no.
const definitions = `
local line, expiries, token, tombstone = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local operation, place, lease, channels, memory = ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4], ARGV[5]
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function first() return redis.call('ZRANGE', line, 0, 0)[1] end
local function highest(set) return tonumber(redis.call('ZRANGE', set, -1, -1, 'WITHSCORES')[2] or 0) end
local function next_rank() return highest(line) + 1 end

local function remove(name)
	redis.call('ZREM', line, name)
	redis.call('ZREM', expiries, name)
end

-- The sets expire with their last place, as nobody may come to sweep it away.
local function extend()
	redis.call('ZADD', expiries, 'GT', now + lease, place)
	local last = highest(expiries) + 1
	redis.call('PEXPIREAT', line, last)
	redis.call('PEXPIREAT', expiries, last)
end

local operations = {}

function operations.enter()
	if redis.call('EXISTS', tombstone) == 1 then return 0 end
	redis.call('ZADD', line, 'NX', next_rank(), place)
	extend()
	return first() == place and redis.call('INCR', token) or 0
end

function operations.renew()
	if not redis.call('ZSCORE', line, place) then return 0 end
	extend()
	return 1
end

function operations.leave()
	if memory ~= '0' then redis.call('SET', tombstone, '', 'PX', memory) end
	local held = first() == place
	remove(place)
	return held and 1 or 0
end
`

// dispatch sweeps, runs the operation, and wakes whoever has come first by
// either, unless this reply grants it the key. It also returns the milliseconds
// that the first place has left.
const dispatch = `
local before = first()
for _, expired in ipairs(redis.call('ZRANGEBYSCORE', expiries, '-inf', now - 1)) do remove(expired) end
local result = operations[operation]()
local head = first()
if not head then return {result, 0} end
if head ~= before and not (head == place and operation == 'enter') then
	local client, claim = string.match(head, '^(.-)%.(.*)$')
	redis.call('PUBLISH', channels .. client, claim)
end
return {result, redis.call('ZSCORE', expiries, head) - now}
`
