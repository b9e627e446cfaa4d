import java.util.Random;

/** Dynamic programming over two-dimensional arrays and strings: edit distances and a knapsack. */
public class Alignment {
    static int distance(String a, String b) {
        int[][] table = new int[a.length() + 1][b.length() + 1];
        for (int i = 0; i <= a.length(); i++) {
            for (int j = 0; j <= b.length(); j++) {
                if (i == 0 || j == 0) {
                    table[i][j] = i + j;
                } else {
                    int change = table[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                    table[i][j] = Math.min(change, Math.min(table[i - 1][j], table[i][j - 1]) + 1);
                }
            }
        }
        return table[a.length()][b.length()];
    }

    static long pack(Random random, int capacity) {
        long[] best = new long[capacity + 1];
        for (int item = 0; item < 60; item++) {
            int weight = 1 + random.nextInt(300), worth = random.nextInt(1000);
            for (int room = capacity; room >= weight; room--) best[room] = Math.max(best[room], best[room - weight] + worth);
        }
        return best[capacity];
    }

    static String strand(Random random) {
        char[] bases = new char[400 + random.nextInt(200)];
        for (int i = 0; i < bases.length; i++) bases[i] = "ACGT".charAt(random.nextInt(4));
        return new String(bases);
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        long sum = 0;
        for (int round = 0; round < 900; round++) sum += distance(strand(random), strand(random)) + pack(random, 5000);
        System.out.println(sum);
    }
}
