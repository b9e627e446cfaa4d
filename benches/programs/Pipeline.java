import java.util.concurrent.*;
import java.util.stream.LongStream;

/** Threads that hand work on: a blocking queue, futures, wait and notify, and a parallel stream. */
public class Pipeline {
    static int turn;

    static void alternate(Object lock, int side) {
        synchronized (lock) {
            for (int i = 0; i < 10_000; i++) {
                try {
                    while (turn != side) lock.wait();
                } catch (InterruptedException e) {
                    return;
                }
                turn = 1 - side;
                lock.notify();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(2);
        BlockingQueue<Integer> queue = new ArrayBlockingQueue<>(1024);
        Future<Long> consumed = pool.submit(() -> {
            long sum = 0;
            for (int item; (item = queue.take()) >= 0; ) sum += item;
            return sum;
        });
        for (int item = 2_000_000; item >= -1; item--) queue.put(item);
        long sum = consumed.get();
        for (int round = 0; round < 100; round++) {
            CompletableFuture<Long> chain = CompletableFuture.completedFuture(0L);
            for (int i = 0; i < 2000; i++) chain = chain.thenApplyAsync(value -> value + 1, pool);
            sum += chain.get() + LongStream.range(0, 500_000).parallel().filter(n -> n % 7 == 3).sum();
        }
        Future<?> other = pool.submit(() -> alternate(queue, 1));
        alternate(queue, 0);
        other.get();
        pool.shutdown();
        System.out.println(sum);
    }
}
