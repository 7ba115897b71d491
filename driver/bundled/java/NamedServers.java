import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import org.apache.curator.utils.ZookeeperFactory;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ConnectStringParser;
import org.apache.zookeeper.client.StaticHostProvider;
import org.apache.zookeeper.client.ZKClientConfig;

/** Has TLS verify a given name in place of the endpoint's, which may be a link on loopback. */
final class NamedServers implements ZookeeperFactory {
  private final String name;

  NamedServers(String name) {
    this.name = name;
  }

  @Override
  public ZooKeeper newZooKeeper(String servers, int timeout, Watcher watcher, boolean readOnly) {
    throw new AssertionError("Curator left out the TLS settings");
  }

  @Override
  public ZooKeeper newZooKeeper(String servers, int timeout, Watcher watcher, boolean readOnly, ZKClientConfig config)
      throws IOException {
    var hosts = new StaticHostProvider(new ConnectStringParser(servers).getServerAddresses(), this::resolve);
    return new ZooKeeper(servers, timeout, watcher, readOnly, hosts, config);
  }

  /** ZooKeeper's client dials an address, and verifies the name that the address carries. */
  private InetAddress[] resolve(String host) throws UnknownHostException {
    InetAddress[] addresses = InetAddress.getAllByName(host);
    for (int i = 0; i < addresses.length; i++) {
      addresses[i] = InetAddress.getByAddress(name, addresses[i].getAddress());
    }
    return addresses;
  }
}
