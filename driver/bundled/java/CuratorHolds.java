import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.curator.framework.recipes.leader.LeaderLatchListener;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.recipes.locks.InterProcessReadWriteLock;
import org.apache.curator.framework.recipes.locks.InterProcessSemaphoreV2;

/** One thread's use of Curator's recipes, on a client that it may share. */
final class CuratorHolds {
  final CuratorClient client;
  /** How to release each hold, by the id of its request. */
  private final Map<String, AutoCloseable> holds = new HashMap<>();
  private InterProcessMutex mutex;
  private InterProcessReadWriteLock sides;

  CuratorHolds(CuratorClient client) {
    this.client = client;
  }

  /** Waits for what a request asks for. */
  void take(Map<String, String> request) throws Exception {
    holds.put(request.get("id"), await(request, client.path(request.get("key"))));
  }

  private AutoCloseable await(Map<String, String> request, String path) throws Exception {
    switch (request.get("op")) {
      case "acquire":
        mutex = new InterProcessMutex(client.framework, path);
        return enter(mutex);
      case "reenter":
        return enter(mutex);
      case "read":
        return enter(new InterProcessReadWriteLock(client.framework, path).readLock());
      case "write":
        sides = new InterProcessReadWriteLock(client.framework, path);
        return enter(sides.writeLock());
      case "downgrade":
        return enter(sides.readLock());
      case "permit":
        return new InterProcessSemaphoreV2(client.framework, path, Integer.parseInt(request.get("permits"))).acquire();
      default:
        return campaign(new LeaderLatch(client.framework, path, request.get("name")), request.get("id"));
    }
  }

  private static AutoCloseable enter(InterProcessMutex lock) throws Exception {
    lock.acquire();
    return lock::release;
  }

  private static AutoCloseable campaign(LeaderLatch latch, String id) throws Exception {
    latch.addListener(
        new LeaderLatchListener() {
          @Override
          public void isLeader() {}

          @Override
          public void notLeader() {
            Wire.send(id, "lost");
          }
        });
    latch.start();
    try {
      latch.await();
    } catch (InterruptedException cancelled) {
      latch.close();
      throw cancelled;
    }
    return latch;
  }

  /** Starts to watch a new hold, or gives it up if it is in doubt already. */
  void watch(String id) throws Exception {
    if (!client.watch(id)) {
      release(id);
      throw new IOException("the connection was lost as the lock was granted");
    }
  }

  void release(String id) throws Exception {
    client.unwatch(id);
    holds.remove(id).close();
  }

  /** Is empty if nobody leads. */
  String leader(String key) throws Exception {
    return new LeaderLatch(client.framework, client.path(key)).getLeader().getId();
  }
}
