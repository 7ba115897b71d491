import com.sun.tools.attach.VirtualMachine;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.apache.zookeeper.KeeperException.NoNodeException;
import org.apache.zookeeper.data.Stat;
import org.apache.zookeeper.server.DataNode;
import org.apache.zookeeper.server.DataTree;
import org.apache.zookeeper.server.PrepRequestProcessor;
import org.apache.zookeeper.server.ZooKeeperServer;

/**
 * Wrap raises sequence counters in the memory of a running leader, which no request can do. It runs in the server's
 * folder, and loads itself into the server as an agent. Its arguments are the new count, then the roots of the trees.
 */
public class Wrap {
    public static void main(String[] args) throws Exception {
        Path jar = Path.of("wrap.jar").toAbsolutePath();
        if (!Files.exists(jar)) {
            pack(jar);
        }
        Files.write(Path.of("wrap.args"), List.of(args)); // an agent's own argument is limited to 1 KB
        String pid = System.getenv("SERVER_PID");
        VirtualMachine server = VirtualMachine.attach(pid);
        try {
            server.loadAgent(jar.getFileName().toString());
        } finally {
            server.detach();
            // A server that is killed would leave this socket behind. It makes another when it is next asked.
            Files.deleteIfExists(Path.of("/tmp/.java_pid" + pid));
        }
    }

    private static void pack(Path jar) throws Exception {
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes().putValue("Agent-Class", "Wrap");
        Path partial = Path.of("wrap.partial");
        try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(partial), manifest);
                InputStream code = Wrap.class.getResourceAsStream("Wrap.class")) {
            out.putNextEntry(new JarEntry("Wrap.class"));
            code.transferTo(out);
        }
        Files.move(partial, jar);
    }

    /** Runs inside the server. Only a leader has the thread that numbers nodes, and elsewhere nothing is done. */
    public static void agentmain(String unused) throws Exception {
        List<String> args = Files.readAllLines(Path.of("wrap.args"));
        Field server = PrepRequestProcessor.class.getDeclaredField("zks");
        server.setAccessible(true);
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (thread instanceof PrepRequestProcessor) {
                DataTree tree = ((ZooKeeperServer) server.get(thread)).getZKDatabase().getDataTree();
                for (String root : args.subList(1, args.size())) {
                    raise(tree, root, Integer.parseInt(args.get(0)));
                }
            }
        }
    }

    private static void raise(DataTree tree, String path, int count) {
        DataNode node = tree.getNode(path);
        Stat stat = new Stat();
        List<String> children;
        try {
            children = tree.getChildren(path, stat, null);
        } catch (NoNodeException gone) {
            return;
        }
        if (node == null || stat.getEphemeralOwner() != 0) {
            return;
        }
        // The node's cached digest stays as it is, so the servers still agree on the digest of the tree.
        synchronized (node) {
            if (Integer.compareUnsigned(node.stat.getCversion(), count) < 0) {
                node.stat.setCversion(count);
            }
        }
        for (String child : children) {
            raise(tree, path + "/" + child, count);
        }
    }
}
