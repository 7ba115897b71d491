package redis

import (
	"bytes"

	"lockbench/internal/vocabulary"
)

// The words that Name may return: the commands that locks and their client
// libraries send, and the notices of Pub/Sub.
var (
	commands = vocabulary.New(`
		AUTH BLMOVE BLPOP BRPOP BRPOPLPUSH BZPOPMIN CLIENT CLUSTER COMMAND DECR DEL DISCARD EVAL EVALSHA EXEC EXISTS
		EXPIRE FCALL FUNCTION GET GETDEL GETEX GETSET HDEL HELLO HEXISTS HGET HGETALL HINCRBY HSET HSETNX INCR
		INCRBY INFO LPOP LPUSH LREM MGET MSETNX MULTI PERSIST PEXPIRE PEXPIREAT PING PSETEX PSUBSCRIBE PTTL PUBLISH
		PUNSUBSCRIBE QUIT ROLE RPOP RPUSH SCAN SCRIPT SELECT SENTINEL SET SETEX SETNX SSUBSCRIBE SUBSCRIBE
		SUNSUBSCRIBE TIME TTL UNLINK UNSUBSCRIBE UNWATCH WAIT WAITAOF WATCH XADD XREAD ZADD ZRANGE ZREM`)
	notices = vocabulary.New(`message pmessage smessage`)
)

// Name is the first command of a request. A reply is NOSCRIPT, MOVED, CLUSTERDOWN,
// another error, a message of Pub/Sub, or has no name.
func (Service) Name(message []byte, reply bool) string {
	switch {
	case !reply:
		return firstWord(message, commands)
	case bytes.HasPrefix(message, []byte("-NOSCRIPT ")):
		return "NOSCRIPT"
	case bytes.HasPrefix(message, []byte("-MOVED ")):
		return "MOVED"
	case bytes.HasPrefix(message, []byte("-CLUSTERDOWN ")):
		return "CLUSTERDOWN"
	case bytes.HasPrefix(message, []byte("-")):
		return "error"
	default:
		return firstWord(message, notices)
	}
}

// firstWord is the known word, if any, with which an array or a push begins.
func firstWord(message []byte, known vocabulary.Words) string {
	if len(message) == 0 || message[0] != '*' && message[0] != '>' {
		return ""
	}
	const enough = 64 // for the array's size, the word's size and the word
	var word []byte
	rest := message[:min(len(message), enough)]
	for range 3 {
		var whole bool
		if word, rest, whole = bytes.Cut(rest, []byte("\r\n")); !whole {
			return ""
		}
	}
	return known.Find(word)
}
