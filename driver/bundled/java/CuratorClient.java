import java.io.IOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.state.ConnectionState;
import org.apache.curator.retry.ExponentialBackoffRetry;
import org.apache.zookeeper.client.ZKClientConfig;

/** One session, with the connection listener that Curator's documentation calls for. Threads share it. */
final class CuratorClient {
  private static final int CONNECT_SECONDS = 15;
  private static final int CLOSE_MILLIS = 100;
  private static final Set<String> RESERVED = Set.of("", ".", "..", "zookeeper");

  final CuratorFramework framework;
  private final String prefix;
  private boolean connected;
  /** The ids of the requests whose holds have not ended. */
  private final Set<String> watched = new HashSet<>();

  CuratorClient(Map<String, String> config) throws Exception {
    int lease = Integer.parseInt(config.get("lease_ms"));
    String chroot = config.get("database").replaceAll("^/+|/+$", "");
    CuratorFrameworkFactory.Builder builder =
        CuratorFrameworkFactory.builder()
            .connectString(config.get("endpoints") + (chroot.isEmpty() ? "" : "/" + chroot))
            .sessionTimeoutMs(lease)
            .connectionTimeoutMs(lease)
            // The documentation's policy, scaled down from its 60 s session.
            .retryPolicy(new ExponentialBackoffRetry(Math.max(1, lease / 60), 3))
            // The tracker would learn the servers' own addresses, and leave the harness's links.
            .ensembleTracker(false);
    if (!config.get("username").isEmpty()) {
      String login = config.get("username") + ":" + config.get("password");
      builder.authorization("digest", login.getBytes(StandardCharsets.UTF_8));
    }
    if (config.containsKey("tls")) {
      builder.zkClientConfig(tls(config));
      if (!config.get("server_name").isEmpty()) {
        builder.zookeeperFactory(new NamedServers(config.get("server_name")));
      }
    }
    prefix = config.get("prefix");
    framework = builder.build();
    framework.getConnectionStateListenable().addListener((source, state) -> onState(state));
    framework.start();
    if (!awaitConnection()) {
      framework.close();
      throw new IOException("no ZooKeeper session after " + CONNECT_SECONDS + " s; the driver's log says why");
    }
  }

  private static ZKClientConfig tls(Map<String, String> config) throws IOException {
    ZKClientConfig tls = new ZKClientConfig();
    tls.setProperty("zookeeper.client.secure", "true");
    tls.setProperty("zookeeper.clientCnxnSocket", "org.apache.zookeeper.ClientCnxnSocketNetty");
    if (!config.get("cert_file").equals(config.get("key_file"))) {
      throw new IOException("ZooKeeper's Java client needs the certificate and its key in one PEM file");
    }
    for (Map.Entry<String, String> store : Map.of("trustStore", "ca_file", "keyStore", "cert_file").entrySet()) {
      String file = config.get(store.getValue());
      if (!file.isEmpty()) {
        tls.setProperty("zookeeper.ssl." + store.getKey() + ".location", file);
        tls.setProperty("zookeeper.ssl." + store.getKey() + ".type", "PEM");
      }
    }
    return tls;
  }

  private synchronized boolean awaitConnection() throws InterruptedException {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(CONNECT_SECONDS);
    while (!connected && deadline - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
    return connected;
  }

  /** A holder stops at SUSPENDED: LOST can come after the server has passed the lock on. */
  private synchronized void onState(ConnectionState state) {
    connected = state.isConnected();
    notifyAll();
    if (!connected) {
      watched.forEach(id -> Wire.send(id, "lost"));
      watched.clear();
    }
  }

  /** The same as that of every other ZooKeeper recipe, so that they meet under --mix. */
  String path(String key) {
    String name = URLEncoder.encode(key, StandardCharsets.UTF_8).replace("*", "%2A").replace("%7E", "~");
    return "/" + prefix + "/" + (RESERVED.contains(key) ? key + "%" : name);
  }

  /** Has the loss of a hold told, unless it is in doubt already. */
  synchronized boolean watch(String id) {
    return connected && watched.add(id);
  }

  synchronized void unwatch(String id) {
    watched.remove(id);
  }

  /**
   * Waits about as long as the servers take to end the session. After that ZooKeeper's client sleeps
   * for 100 ms, under a lock that all clients in the JVM share.
   */
  void close() throws InterruptedException {
    Thread closing = new Thread(framework::close);
    closing.start();
    closing.join(CLOSE_MILLIS);
  }
}
