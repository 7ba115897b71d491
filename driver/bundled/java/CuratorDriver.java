import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** Serves lockbench's protocol for Curator. */
public final class CuratorDriver {
  private static final long CLOSE_GRACE_NANOS = TimeUnit.SECONDS.toNanos(2);

  private CuratorDriver() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    System.setOut(System.err); // a logger of the user's may print there
    Map<String, Session> sessions = new HashMap<>();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = in.readLine()) != null; ) {
      Map<String, String> request = Wire.parse(line);
      String op = request.get("op");
      if (op.equals("ping")) {
        Wire.sendPong(request.get("id"));
        continue;
      }
      Session session = sessions.computeIfAbsent(request.get("client"), client -> new Session());
      if (op.equals("cancel")) {
        session.cancel(request.get("id"));
      } else {
        if (op.equals("thread")) {
          session.parent = sessions.get(request.get("of"));
        }
        session.submit(request);
      }
    }
    long deadline = System.nanoTime() + CLOSE_GRACE_NANOS;
    for (Session session : sessions.values()) {
      session.submit(Map.of("op", "close"));
    }
    for (Session session : sessions.values()) {
      session.thread.awaitTermination(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
    }
    Runtime.getRuntime().halt(0); // a stuck library must not keep its driver alive
  }

  /** One client, or one thread of a client. It keeps to one thread, as only the thread that took a mutex may release it. */
  private static final class Session {
    final ExecutorService thread = Executors.newSingleThreadExecutor();
    Session parent;
    private volatile CuratorHolds holds;
    /** The latest acquire, whether it is cancelled, and its thread while it runs. */
    private String acquireId;
    private boolean cancelled;
    private Thread acquiring;

    synchronized void submit(Map<String, String> request) {
      if (thread.isShutdown()) {
        return;
      }
      String op = request.get("op");
      if (request.containsKey("key")) {
        acquireId = request.get("id");
        cancelled = false;
      }
      thread.execute(() -> answer(request));
      if (op.equals("close")) {
        cancel(acquireId);
        thread.shutdown();
      }
    }

    synchronized void cancel(String id) {
      if (id != null && id.equals(acquireId)) {
        cancelled = true;
        if (acquiring != null) {
          acquiring.interrupt();
        }
      }
    }

    private void answer(Map<String, String> request) {
      String id = request.get("id");
      try {
        String leader = perform(request);
        if (id != null) {
          Wire.sendOk(id, leader);
        }
      } catch (NullPointerException | Error bug) {
        // It may be ours, or a jar may be missing. Neither is the lock's doing.
        bug.printStackTrace();
        Runtime.getRuntime().halt(1);
      } catch (Exception error) {
        if (id != null) {
          Wire.sendError(id, error);
        }
      }
    }

    /** Returns the leader, if that was asked for. */
    private String perform(Map<String, String> request) throws Exception {
      switch (request.get("op")) {
        case "open":
          holds = new CuratorHolds(new CuratorClient(request));
          break;
        case "thread":
          holds = new CuratorHolds(parent.holds.client);
          break;
        case "leader":
          return holds.leader(request.get("key"));
        case "release":
          holds.release(request.get("hold"));
          break;
        case "close":
          if (holds != null && parent == null) {
            holds.client.close();
          }
          break;
        default:
          acquire(request);
      }
      return null;
    }

    /** Lets an interrupt reach the wait, and nothing after it. */
    private void acquire(Map<String, String> request) throws Exception {
      synchronized (this) {
        if (cancelled) {
          throw new InterruptedException();
        }
        acquiring = Thread.currentThread();
      }
      try {
        holds.take(request);
      } finally {
        synchronized (this) {
          acquiring = null;
          Thread.interrupted();
        }
      }
      holds.watch(request.get("id"));
    }
  }
}
