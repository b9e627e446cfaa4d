import java.util.*;

/** Writes nested data as JSON, and parses it back character by character. */
public class Documents {
    final String text;
    int at;

    Documents(String text) { this.text = text; }

    Object value() {
        char first = text.charAt(at++);
        if (first == '[') {
            List<Object> list = new ArrayList<>();
            do list.add(value()); while (text.charAt(at++) == ',');
            return list;
        }
        if (first == '{') {
            Map<String, Object> map = new LinkedHashMap<>();
            do { String key = (String) value(); at++; map.put(key, value()); } while (text.charAt(at++) == ',');
            return map;
        }
        if (first == '"') {
            StringBuilder string = new StringBuilder();
            for (char c; (c = text.charAt(at++)) != '"'; ) string.append(c);
            return string.toString();
        }
        int start = at - 1;
        while (Character.isDigit(text.charAt(at)) || text.charAt(at) == '.') at++;
        String number = text.substring(start, at);
        return number.contains(".") ? (Object) Double.valueOf(number) : (Object) Long.valueOf(number);
    }

    static void write(StringBuilder out, Random random, int depth) {
        int kind = random.nextInt(depth == 0 ? 3 : 8);
        if (kind == 0) out.append(random.nextInt(100_000));
        else if (kind == 1) out.append(random.nextInt(1000) / 8.0);
        else if (kind == 2) out.append("\"text ").append(Integer.toHexString(random.nextInt())).append('"');
        else {
            for (int i = 0; i < 6; i++) {
                out.append(i > 0 ? ',' : kind < 5 ? '[' : '{');
                if (kind >= 5) out.append("\"key" + i + "\":");
                write(out, random, depth - 1);
            }
            out.append(kind < 5 ? ']' : '}');
        }
    }

    public static void main(String[] args) {
        Random random = new Random(3);
        long sum = 0;
        for (int round = 0; round < 6000; round++) {
            StringBuilder out = new StringBuilder("[");
            write(out, random, 5);
            sum += new Documents(out.append(']').toString()).value().hashCode();
        }
        System.out.println(sum);
    }
}
