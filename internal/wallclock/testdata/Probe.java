import java.time.Instant;

/** Answers each line as probe.py does. */
class Probe {
    public static void main(String[] args) throws Exception {
        while (System.in.read() >= 0) {
            Instant now = Instant.now();
            System.out.printf("%d instant %d 1000 millis %d 1000000%n", System.nanoTime(),
                now.getEpochSecond() * 1_000_000_000L + now.getNano(), System.currentTimeMillis() * 1_000_000);
        }
    }
}
