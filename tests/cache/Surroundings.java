import java.io.*;
import java.nio.charset.Charset;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.ThreadLocalRandom;

/** Prints what a boot captures of its surroundings, by the ways in which programs see it. */
public class Surroundings {
    public static void main(String[] args) throws Exception {
        if (args.length > 0 && args[0].equals("random")) {
            System.out.println(Math.random() + "\n" + ThreadLocalRandom.current().nextLong() + "\n" + UUID.randomUUID());
            System.out.println(new Random().nextLong() + "\n" + new SplittableRandom().nextLong());
            return;
        }
        for (String name : new TreeSet<>(System.getProperties().stringPropertyNames())) {
            if (name.matches("user\\..*|.*\\.encoding|java\\.class\\.path|java\\.io\\.tmpdir|own\\..*|jdk\\.module\\..*|line\\..*")) {
                System.out.println(name + "=" + System.getProperty(name));
            }
        }
        System.out.println(new File("x").getAbsolutePath() + " " + Paths.get("x").toAbsolutePath());
        System.out.println(Surroundings.class.getResource("Surroundings.class") + " " + ClassLoader.getSystemResource("marker"));
        System.out.println(Locale.getDefault() + " " + Charset.defaultCharset() + " " + "I".toLowerCase() + " caf\u00e9");
        System.out.printf("%,.2f %s %s%n", 1234.5, TimeZone.getDefault().getID(), java.time.ZoneId.systemDefault());
        System.out.println(Integer.valueOf(500) == Integer.valueOf(500));
        System.out.println(Runtime.getRuntime().maxMemory() < 100 << 20);
        System.out.println(Runtime.getRuntime().availableProcessors() + " " + System.getenv("OWN_VARIABLE"));
        System.out.println(Thread.currentThread().getName() + " " + Thread.activeCount() + " " + new Thread().getName());
        System.out.println(Thread.currentThread().getContextClassLoader() == Surroundings.class.getClassLoader());
        System.out.println(Arrays.toString(args));
    }
}
