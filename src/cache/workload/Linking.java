package rjvm;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.*;

/** Lambdas, concatenations and method handles of the usual shapes. This also runs inside the image, so it has no effect. */
public final class Linking {
    static Object sink;

    public static void run() throws Throwable {
        lambdas("a", "b", 1, 2L, 3.5, true);
        concatenations("a", new ArrayList<>(), 1, 2L, 3.5, 4.5f, 'c', true);
        handles();
        sink = null;
    }

    static void lambdas(String a, Object b, int i, long l, double d, boolean z) {
        List<Supplier<?>> capturing = new ArrayList<>();
        capturing.add(() -> "");
        capturing.add(() -> a);
        capturing.add(() -> i);
        capturing.add(() -> l);
        capturing.add(() -> d);
        capturing.add(() -> z);
        capturing.add(() -> a.equals(b));
        capturing.add(() -> a.charAt(i - 1));
        capturing.add(() -> a.hashCode() * l);
        capturing.add(() -> i > 0 ? a : null);
        capturing.add(() -> a.equals(b) ? i : 0);
        capturing.add(() -> a.equals(b) ? capturing : null);
        capturing.add(a::length);
        capturing.add(ArrayList::new);
        for (Supplier<?> supplier : capturing) sink = supplier.get();
        Runnable task = () -> sink = b;
        Consumer<Object> consumer = it -> sink = it;
        Function<String, Integer> length = String::length;
        Function<Integer, int[]> array = int[]::new;
        Predicate<List<?>> isEmpty = List::isEmpty;
        BinaryOperator<Integer> sum = Integer::sum;
        BiConsumer<List<Object>, Object> add = List::add;
        IntBinaryOperator larger = Math::max;
        IntPredicate isSmall = n -> n < i;
        IntFunction<String> name = Integer::toString;
        ToIntFunction<String> size = it -> it.length();
        ToLongFunction<Long> unboxed = Long::longValue;
        ToDoubleFunction<String> scaled = it -> it.length() * d;
        task.run();
        add.accept(new ArrayList<>(), array.apply(sum.apply(length.apply(a), size.applyAsInt(a))));
        consumer.accept(isEmpty.test(capturing) || isSmall.test(larger.applyAsInt(i, 2)) ? name.apply(i) : null);
        sink = unboxed.applyAsLong(l) + scaled.applyAsDouble(a);
    }

    static void concatenations(String s, Object o, int i, long l, double d, float f, char c, boolean z) {
        sink = new String[] {
            "<" + s, s + ">", s + s, "<" + s + ">", s + "," + s, "<" + s + "," + s + ">", "<" + o, "<" + o + "," + o,
            "<" + i, i + ">", "<" + i + ">", s + i, s + "," + i, i + "," + s, "<" + i + "," + i, i + "," + i + ">",
            "<" + l, l + ">", s + "," + l, "<" + d, d + ">", s + "," + d, "<" + f, "<" + c, s + c, s + c + s, "<" + z,
            s + "," + z, s + "," + s + "," + s, s + "," + i + "," + s, s + "," + s + "," + i, i + "," + s + "," + s,
            i + "," + i + "," + i, l + "," + s + "," + d, l + "," + z, s + "," + s + "," + s + "," + s,
            s + "," + i + "," + s + "," + i, s + "," + s + "," + s + "," + s + "," + s,
        };
    }

    static void handles() throws Throwable {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandle length = lookup.findVirtual(String.class, "length", MethodType.methodType(int.class));
        MethodHandle text = lookup.findStatic(String.class, "valueOf", MethodType.methodType(String.class, Object.class));
        MethodHandle list = lookup.findConstructor(ArrayList.class, MethodType.methodType(void.class));
        MethodHandle both = MethodHandles.filterReturnValue(text, length);
        sink = (int) both.invokeExact(list.invoke());
        sink = MethodHandles.dropArguments(both.bindTo("a"), 0, Object.class).invokeWithArguments("b");
    }
}
