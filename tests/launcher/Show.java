import java.io.File;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;

/** Prints what its arguments ask about. */
public class Show {
    public static void main(String[] words) throws Exception {
        for (String word : words) {
            System.out.println(word + ": " + answer(word.substring(word.indexOf('=') + 1), word));
        }
    }

    static Object answer(String name, String word) throws Exception {
        switch (word.split("=")[0]) {
            case "property":
                return System.getProperty(name);
            case "options":
                return ManagementFactory.getRuntimeMXBean().getInputArguments();
            case "flag":
                return ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class)
                        .getVMOption(name).getValue();
            case "class":
                try {
                    Class<?> found = Class.forName(name);
                    return (found.getClassLoader() == null) + " " + (found.getSigners() != null) + " "
                            + (found.getPackage() != null && found.getPackage().isSealed());
                } catch (ClassNotFoundException | SecurityException e) {
                    return e.getClass();
                }
            case "fork":
                String java = new File(System.getProperty("java.home"), "bin/java").getPath();
                return new ProcessBuilder(java, "Show", "property=java.vm.name").inheritIO().start().waitFor();
            case "quit":
                synchronized (word) {
                    return new ProcessBuilder("timeout", "30", "sh", "-c", "kill -QUIT " + new File("/proc/self").getCanonicalFile().getName()
                            + "; until grep -q locked " + name + "; do sleep 0.05; done")
                            .start().waitFor();
                }
            case "fill":
                for (List<byte[]> kept = new ArrayList<>(); ; ) {
                    kept.add(new byte[1 << 16]);
                }
            default:
                return word.codePoints().sum();
        }
    }
}
