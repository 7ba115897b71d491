import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;

/** The lines of lockbench's protocol. Jackson's streaming half loads far faster than its mapper. */
final class Wire {
  private static final JsonFactory JSON = new JsonFactory();
  private static final PrintStream OUT = new PrintStream(new FileOutputStream(FileDescriptor.out));

  private static final String ABILITIES =
      ",\"abilities\":[\"shared\",\"reentrant\",\"rw\",\"downgrade\",\"semaphore\",\"election\"]";

  private Wire() {}

  /** Flattens a request by field name, and joins a list with commas. An object's own value is "{". */
  static Map<String, String> parse(String line) throws IOException {
    Map<String, String> fields = new HashMap<>();
    try (JsonParser parser = JSON.createParser(line)) {
      String name = "";
      for (JsonToken token; (token = parser.nextToken()) != null; ) {
        if (token == JsonToken.FIELD_NAME) {
          name = parser.getText();
        } else if (token == JsonToken.START_OBJECT || token.isScalarValue() && token != JsonToken.VALUE_NULL) {
          fields.merge(name, parser.getText(), (first, next) -> first + "," + next);
        }
      }
    }
    return fields;
  }

  static void send(String id, String type) {
    write(id, type, "");
  }

  static void sendPong(String id) {
    write(id, "pong", ",\"version\":1,\"pid\":" + ProcessHandle.current().pid() + ABILITIES);
  }

  static void sendOk(String id, String leader) {
    write(id, "ok", leader == null ? "" : field("leader", leader));
  }

  static void sendError(String id, Exception error) {
    write(id, "error", field("error", error.toString()));
  }

  private static String field(String name, String text) {
    return ",\"" + name + "\":\"" + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + "\"";
  }

  private static void write(String id, String type, String more) {
    OUT.writeBytes(("{\"id\":" + id + ",\"type\":\"" + type + "\"" + more + "}\n").getBytes(StandardCharsets.UTF_8));
  }
}
