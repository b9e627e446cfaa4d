/** A generated program: many calls of random methods, on arguments that change as the compiler warms up. */
public class NAME {
    interface Shape { int area(int scale); }

    static class Node implements Shape {
        int i; long l; byte b; char c; float f; double d; boolean z; volatile int v; Node next;

        Node(int i, Node next) { this.i = i; this.next = next; }
        public int area(int scale) { return i * scale; }
        boolean isOdd() { return (i & 1) != 0; }
        boolean isBetween(int low, int high) { return i >= low && i < high; }
        synchronized long add(long amount) { return l += amount; }
        int checked(int value) { if ((value & 63) == 0) throw new IllegalStateException(); return value ^ i; }
    }

    static class Twice extends Node {
        Twice(int i, Node next) { super(i, next); }
        public int area(int scale) { return 2 * super.area(scale) + b; }
    }

    static final class Late extends Twice {
        Late(int i, Node next) { super(i, next); }
        boolean isOdd() { return i > 0; }
        int checked(int value) { return value / (i & 7); }
    }

    static int si, round;
    static long sl;
    static final int[] ints = new int[16];
    static final long[] longs = new long[16];
    static final double[] doubles = new double[16];
    static final boolean[] flags = new boolean[16];
    static int[] many = new int[170], more = new int[128];
    static double[] reals = new double[170];
    static byte[] octets = new byte[140];
    static byte[] bytes = new byte[16];
    static char[] chars = new char[16];
    static short[] shorts = new short[16];
    static Object[] objects = new Node[16];

    static Node make(int i, Node next) {
        if (next != null && next.next != null) next = null;
        return round > 1500 && i % 5 == 0 ? new Late(i, next) : round > 700 && i % 3 == 0 ? new Twice(i, next) : new Node(i, next);
    }

    static long mix(int a, long b, double c, Node d, int e, float f, long g, Node h) {
        return a + b * 3 + (long) c + (d == h ? 1 : 0) + e * 5 + (int) f + g;
    }

METHODS
    public static void main(String[] args) {
        java.util.SplittableRandom random = new java.util.SplittableRandom(1);
        long sum = 0;
        for (round = 0; round < 4000; round++) {
            int i = round % 3 == 0 ? random.nextInt() : random.nextInt(20) - 2;
            long l = round % 5 == 0 ? random.nextLong() : i;
            many[round % 170] += i;
            reals[round % 170] = i;
CALLS
            sum += java.util.Arrays.hashCode(many) + java.util.Arrays.hashCode(more) + java.util.Arrays.hashCode(reals) + java.util.Arrays.hashCode(octets);
            if (round % 250 == 249) System.out.println(sum + " " + si + " " + sl + " " + java.util.Arrays.hashCode(ints) + " " + java.util.Arrays.hashCode(bytes));
        }
    }
}
