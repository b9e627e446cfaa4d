import java.io.*;
import java.util.*;

/** Bytes and bits: a match-finding compressor, a table-driven checksum, queens on a board, and primitive sorts. */
public class Packing {
    static void compress(byte[] input, DataOutputStream out) throws IOException {
        int[] latest = new int[1 << 12];
        for (int at = 1; at + 3 < input.length; ) {
            int hash = ((input[at] & 255) << 16 | (input[at + 1] & 255) << 8 | input[at + 2] & 255) * 0x9e3779b1 >>> 20;
            int from = latest[hash], length = 0;
            latest[hash] = at;
            while (at + length < input.length && length < 200 && input[from + length] == input[at + length]) length++;
            if (length < 3) {
                out.writeByte(input[at++]);
            } else {
                out.writeShort(at - from);
                at += length;
            }
        }
    }

    static int checksum(byte[] bytes, int[] table) {
        int sum = -1;
        for (byte b : bytes) sum = table[(sum ^ b) & 255] ^ sum >>> 8;
        return sum;
    }

    static int queens(int all, int columns, int left, int right) {
        int count = columns == all ? 1 : 0;
        for (int free = all & ~(columns | left | right); free != 0; free &= free - 1) {
            int bit = Integer.lowestOneBit(free);
            count += queens(all, columns | bit, (left | bit) << 1, (right | bit) >>> 1);
        }
        return count;
    }

    public static void main(String[] args) throws IOException {
        Random random = new Random(6);
        int[] table = random.ints(256).toArray();
        byte[] text = new byte[200_000];
        long sum = 0;
        for (int round = 0; round < 120; round++) {
            for (int i = 0; i < text.length; i++) text[i] = (byte) (i > 50 && i % 64 > 20 ? text[i - 37] : 'a' + random.nextInt(16));
            ByteArrayOutputStream packed = new ByteArrayOutputStream();
            compress(text, new DataOutputStream(packed));
            int[] numbers = random.ints(50_000).toArray();
            Arrays.sort(numbers);
            sum += checksum(packed.toByteArray(), table) + queens((1 << 11) - 1, 0, 0, 0) + numbers[round];
        }
        System.out.println(sum);
    }
}
