# Delays the TCP packets that nftables hands to a log group, and then delivers
# them through loopback. It does the work of netem, which many kernels lack, with
# only what every Debian image has.
#
# Each line of input is a new delay in seconds. The answer is a line with the
# number of packets that the delay before it has held. It ends with its input.
use strict;
use warnings;
use POSIX ();
use Socket;

my ($group) = @ARGV;
use constant {
    AF_NETLINK => 16, NETLINK_NETFILTER => 12, NLM_F_REQUEST_ACK => 5, SO_RCVBUFFORCE => 33, CLOCK_MONOTONIC => 1,
    NFULNL_MSG_PACKET => 0x400, NFULNL_MSG_CONFIG => 0x401, NFULA_PAYLOAD => 9,
    NFULA_CFG_CMD => 1, NFULNL_CFG_CMD_BIND => 1, NFULA_CFG_MODE => 2, NFULNL_COPY_PACKET => 2, NFULA_CFG_QTHRESH => 5,
    RAW_PROTOCOL => 255, TCP_PROTOCOL => 6, BUFFER => 32 << 20, LONGEST => 1 << 17,
};

# Time::HiRes is not in perl-base.
my $machine = (POSIX::uname)[4];
my $clock_gettime = { x86_64 => 228, aarch64 => 113 }->{$machine} or die "cannot read the clock on $machine\n";

sub now {
    my $time = pack 'q q', 0, 0;
    syscall($clock_gettime, CLOCK_MONOTONIC, $time) == 0 or die "read the clock: $!\n";
    my ($seconds, $nanoseconds) = unpack 'q q', $time;
    return $seconds + $nanoseconds / 1e9;
}

sub attribute { my ($type, $value) = @_; return pack 'S S a* x!4', 4 + length $value, $type, $value }

sub open_log {
    socket my $log, AF_NETLINK, SOCK_RAW, NETLINK_NETFILTER or die "open a netfilter socket: $!\n";
    setsockopt $log, SOL_SOCKET, SO_RCVBUFFORCE, BUFFER or setsockopt $log, SOL_SOCKET, SO_RCVBUF, BUFFER;
    my $config = pack('C C n', AF_INET, 0, $group)
        . attribute(NFULA_CFG_CMD, pack 'C', NFULNL_CFG_CMD_BIND)
        . attribute(NFULA_CFG_MODE, pack 'N C x', 0xffff, NFULNL_COPY_PACKET)
        . attribute(NFULA_CFG_QTHRESH, pack 'N', 1);    # each packet at once, in a message of its own
    syswrite $log, pack 'L S S x8 a*', 16 + length $config, NFULNL_MSG_CONFIG, NLM_F_REQUEST_ACK, $config
        and sysread $log, my $answer, LONGEST
        or die "configure the packet log: $!\n";
    $! = -unpack 'x16 l', $answer;
    die "the kernel has no packet log (nfnetlink_log): $!\n" if $!;
    return $log;
}

# packet_in returns the IP packet in a message of the log, or nothing.
sub packet_in {
    my ($message) = @_;
    my ($end, $kind) = unpack 'L S', $message;
    for (my $at = 20; $kind == NFULNL_MSG_PACKET && $at < $end;) {
        my ($length, $type) = unpack "x$at S S", $message;
        return substr $message, $at + 4, $length - 4 if $type == NFULA_PAYLOAD;
        $at += ($length + 3) & ~3;
    }
    return;
}

# with_checksum fills in what the sender has left to a network card.
sub with_checksum {
    my ($packet) = @_;
    my $header = 4 * (ord($packet) & 15);
    substr $packet, $header + 16, 2, "\0\0";
    my $segment = substr $packet, $header;
    my $sum = TCP_PROTOCOL + length($segment) + unpack '%32n*', substr($packet, 12, 8) . $segment . "\0";
    $sum = ($sum & 0xffff) + ($sum >> 16) while $sum >> 16;
    substr $packet, $header + 16, 2, pack 'n', ~$sum & 0xffff;
    return $packet;
}

my $log = open_log();
socket my $raw, AF_INET, SOCK_RAW, RAW_PROTOCOL or die "open a raw socket: $!\n";
my $inputs = '';
vec($inputs, $_, 1) = 1 for fileno STDIN, fileno $log;
my ($delay, $held, @queue) = (0, 0);
while (1) {
    while (@queue && $queue[0]{due} <= now()) {
        my $packet = shift(@queue)->{packet};
        my $destination = substr $packet, 16, 4;
        send $raw, $packet, 0, pack_sockaddr_in(0, $destination);    # TCP makes up for a loss
    }
    select(my $ready = $inputs, undef, undef, @queue ? $queue[0]{due} - now() : undef) > 0 or next;
    if (vec $ready, fileno $log, 1 and sysread $log, my $message, LONGEST) {
        for my $packet (packet_in($message)) {
            push @queue, { due => now() + $delay, packet => with_checksum($packet) };
            $held++;
        }
    }
    if (vec $ready, fileno STDIN, 1) {
        sysread STDIN, my $line, 64 or exit;
        syswrite STDOUT, "$held\n";
        ($delay, $held) = (0 + $line, 0);
    }
}
