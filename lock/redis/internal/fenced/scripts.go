package fenced

import goredis "github.com/redis/go-redis/v9"

// NewScript makes a script for Server.Run, whose body may use the names below.
func NewScript(body string) *goredis.Script { return goredis.NewScript(prelude + body) }

// The lock key holds the ID of the claim that owns it, and the token key counts
// grants. The queue lists claims in order of arrival. Each that still waits has
// an expiring record with its client's channel and the stamp of its last request.
const prelude = `
local lock, queue, token = KEYS[1], KEYS[2], KEYS[3]
local id, lease, records = ARGV[1], ARGV[2], ARGV[3]
local record = records .. id

-- hand_on gives the free lock to the first live claim, for as long as that claim
-- had to live. So any number of dead waiters cost one lease in all.
local function hand_on()
	while true do
		local heir = redis.call('LPOP', queue)
		if not heir then return false end
		local ttl = redis.call('PTTL', records .. heir)
		if ttl > 0 then
			local stamp, channel = string.match(redis.call('GET', records .. heir), '^(%d+) (.*)$')
			redis.call('DEL', records .. heir)
			redis.call('SET', lock, heir, 'PX', ttl)
			local number = redis.call('INCR', token)
			if heir ~= id then
				redis.call('PUBLISH', channel, string.format('%s %d %s', heir, number, stamp))
			end
			return heir
		end
	end
end
`

// askScript takes the claim's record and its tombstone's name. It returns the
// token, or 0 and the milliseconds that the holder has left.
var askScript = NewScript(`
if redis.call('EXISTS', ARGV[5]) == 1 then return {0, 0} end
local owner = redis.call('GET', lock) or hand_on()
if not owner then
	redis.call('SET', lock, id, 'PX', lease)
	return {redis.call('INCR', token), 0}
end
if owner == id then
	redis.call('PEXPIRE', lock, lease)
	return {tonumber(redis.call('GET', token)), 0}
end
if not redis.call('SET', record, ARGV[4], 'PX', lease, 'GET') then
	redis.call('RPUSH', queue, id)
end
return {0, redis.call('PTTL', lock)}
`)

var renewScript = NewScript(`
if redis.call('GET', lock) ~= id then return 0 end
return redis.call('PEXPIRE', lock, lease)
`)

// leaveScript may take the name and lifetime of a tombstone, which turns away a
// request of this claim that arrives later still.
var leaveScript = NewScript(`
if ARGV[4] then redis.call('SET', ARGV[4], '', 'PX', ARGV[5]) end
if redis.call('GET', lock) ~= id then
	redis.call('DEL', record)
	redis.call('LREM', queue, 0, id)
	return 0
end
redis.call('DEL', lock)
hand_on()
return 1
`)
