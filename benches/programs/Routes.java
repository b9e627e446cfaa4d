import java.util.*;

/** Shortest paths and a flood fill, with a priority queue, a deque and lists of edges. */
public class Routes {
    static final class Edge {
        final int to, length;
        Edge(int to, int length) { this.to = to; this.length = length; }
    }

    static long shortest(List<List<Edge>> graph, int start) {
        long[] best = new long[graph.size()];
        Arrays.fill(best, Long.MAX_VALUE);
        PriorityQueue<long[]> open = new PriorityQueue<>(Comparator.comparingLong(entry -> entry[0]));
        open.add(new long[] {best[start] = 0, start});
        long total = 0;
        while (!open.isEmpty()) {
            long[] entry = open.poll();
            if (entry[0] > best[(int) entry[1]]) continue;
            total += entry[0];
            for (Edge edge : graph.get((int) entry[1])) {
                if (entry[0] + edge.length < best[edge.to]) open.add(new long[] {best[edge.to] = entry[0] + edge.length, edge.to});
            }
        }
        return total;
    }

    static int reach(List<List<Edge>> graph, int start) {
        BitSet seen = new BitSet();
        Deque<Integer> pending = new ArrayDeque<>(Collections.singleton(start));
        while (!pending.isEmpty()) {
            for (Edge edge : graph.get(pending.pop())) {
                if (edge.length < 60 && !seen.get(edge.to)) { seen.set(edge.to); pending.add(edge.to); }
            }
        }
        return seen.cardinality();
    }

    public static void main(String[] args) {
        Random random = new Random(2);
        List<List<Edge>> graph = new ArrayList<>();
        for (int node = 0; node < 20_000; node++) {
            graph.add(new ArrayList<>());
            for (int i = 0; i < 6; i++) graph.get(node).add(new Edge(random.nextInt(20_000), 1 + random.nextInt(100)));
        }
        long sum = 0;
        for (int start = 0; start < 150; start++) sum += shortest(graph, start) + reach(graph, start);
        System.out.println(sum);
    }
}
