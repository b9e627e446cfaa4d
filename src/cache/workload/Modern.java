package rjvm;

import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.net.URI;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The part of the workload that needs JDK 9. */
public final class Modern implements Callable<Object> {
    volatile int state;

    @Override
    public Object call() throws Exception {
        List<Object> results = new ArrayList<>();
        for (int round = 0; round < 20; round++) {
            List<Integer> numbers = List.of(1, 2, round + 3);
            Map<String, Integer> ages = Map.of("a", 1, "b", 2, "c", round);
            results.add(Set.of("x", "y", "z").contains("y") && Set.of("x").contains("w") || List.of("x").isEmpty());
            results.add(new TreeMap<>(ages) + " " + ages.get("b") + Map.ofEntries(Map.entry("k", numbers)));
            results.add(Stream.iterate(1, n -> n < 9, n -> n + 1).takeWhile(numbers::contains).collect(Collectors.toList()));
            results.add(Optional.empty().or(() -> Optional.of(numbers)).stream().count());
        }
        VarHandle handle = MethodHandles.lookup().findVarHandle(Modern.class, "state", int.class);
        results.add(handle.compareAndSet(this, 0, 1) && (int) handle.getAndAdd(this, 1) == (int) handle.getVolatile(this));
        results.add(StackWalker.getInstance().walk(frames -> frames.findFirst().get().getMethodName()));
        results.add(Runtime.version().toString() + ModuleLayer.boot().findModule("java.base").get().getDescriptor().name());
        try (InputStream resource = Object.class.getResourceAsStream("Object.class")) {
            results.add(resource.readAllBytes().length);
        }
        Path folder = FileSystems.getFileSystem(URI.create("jrt:/")).getPath("/modules/java.base/java/util/function");
        try (Stream<Path> classes = Files.list(folder)) {
            for (Path file : classes.sorted().collect(Collectors.toList())) results.add(Files.readAllBytes(file).length);
        }
        return results;
    }
}
